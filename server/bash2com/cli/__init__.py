"""The `bash2com` command."""
