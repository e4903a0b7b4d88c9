"""`python -m bash2com.lsp`, which is how the VS Code extension starts a server that it set up."""

from bash2com.lsp.main import main

main()
