version: "2"
run:
  timeout: 20m
  allow-parallel-runners: true
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam]
  settings:
    errcheck:
      # Tables go through a buffered writer whose Flush is checked; notes are best effort.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    staticcheck:
      # avo is meant to be read as assembly.
      dot-import-whitelist: [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
formatters:
  enable: [gofmt]
