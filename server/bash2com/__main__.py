"""`python -m bash2com`, the same as the `bash2com` command."""

import sys

from bash2com.cli.main import main

sys.exit(main())
