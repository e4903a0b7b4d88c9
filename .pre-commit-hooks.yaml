- id: bash2com-check
  name: bash2com (stale comments)
  description: Fails if a shell script has a comment that its code contradicts.
  entry: bash2com comment --check
  language: python
  types: [shell]
  exclude_types: [csh, tcsh]
  # A file's name may start with a dash.
  args: [--]
  # Each process would load the glossary and the model again.
  require_serial: true
