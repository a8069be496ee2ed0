version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Messages go to buffers whose error is checked when they are flushed, or to standard error.
        - fmt.Fprintf
        - fmt.Fprintln
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print.*|log\..*|os\.(Exit|Stdout|Stderr)|panic)$
          msg: libraries never print or exit
        - pattern: ^time\.(Now|Since|Until|Sleep)$
          msg: state machines take the time as an argument
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Each layer imports only those before it in docs/architecture.md. Within a layer, the compiler forbids cycles.
      rules:
        bunch:
          list-mode: lax
          files: ["**/bitstream/*.go", "**/bunch/**", "!$test"]
          allow:
            - github.com/furytool/furytool/bitstream
            - github.com/furytool/furytool/bunch
          deny:
            - { pkg: github.com/furytool/furytool/, desc: bits and bunches come first }
        handshake:
          list-mode: lax
          files: ["**/handshake/**", "!$test"]
          allow:
            - github.com/furytool/furytool/bitstream
            - github.com/furytool/furytool/bunch
            - github.com/furytool/furytool/handshake
          deny:
            - { pkg: github.com/furytool/furytool/, desc: a connection knows nothing of files or sockets }
        replay:
          list-mode: lax
          files: ["**/replay/**", "!$test"]
          allow:
            - github.com/furytool/furytool/bitstream
            - github.com/furytool/furytool/bunch
            - github.com/furytool/furytool/handshake
            - github.com/furytool/furytool/replay
          deny:
            - { pkg: github.com/furytool/furytool/, desc: a library does not import the tool or its corpus }
        files:
          list-mode: lax
          files: ["**/replay/capture/*.go", "**/replay/gamefile/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/replay/gamefile$
            - github.com/furytool/furytool/replay/internal/textfile
            - github.com/furytool/furytool/replay/words
          deny:
            - { pkg: github.com/furytool/furytool/, desc: a file format knows nothing of connections }
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^cmd/|_test\.go$
        linters: [forbidigo]
      - path: ^replay/live/(loop|server|client)\.go$
        text: time\.
        linters: [forbidigo]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
