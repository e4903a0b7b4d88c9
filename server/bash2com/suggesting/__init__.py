"""English to Bash: a network proposes commands, and their own readings vet and rank them."""
