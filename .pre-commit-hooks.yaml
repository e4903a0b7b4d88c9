- id: bash2com-check
  name: bash2com (stale comments)
  description: Fails if a shell script has a comment that its code contradicts.
  entry: bash2com comment --check
  language: python
  types: [shell]
  exclude_types: [csh, tcsh]
