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
      # A package imports only those above it in docs/architecture.md.
      rules:
        bitstream:
          list-mode: lax
          files: ["**/bitstream/*.go", "!$test"]
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        bunch:
          list-mode: lax
          files: ["**/bunch/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bitstream$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        link:
          list-mode: lax
          files: ["**/bunch/link/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bunch/internal/channels$
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        actor:
          list-mode: lax
          files: ["**/bunch/actor/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bunch/internal/channels$
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        handshake:
          list-mode: lax
          files: ["**/handshake/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        world:
          list-mode: lax
          files: ["**/bunch/world/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/bunch/internal/channels$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        host:
          list-mode: lax
          files: ["**/handshake/host/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/bunch/world$
            - github.com/furytool/furytool/handshake$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        gamefile:
          list-mode: lax
          files: ["**/replay/gamefile/*.go", "!$test"]
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        library:
          list-mode: lax
          files: ["**/replay/gamefile/library/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/replay/gamefile$
            - github.com/furytool/furytool/replay/words$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        capture:
          list-mode: lax
          files: ["**/replay/capture/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/replay/internal/textfile$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        profile:
          list-mode: lax
          files: ["**/replay/profile/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/replay/words$
            - github.com/furytool/furytool/replay/gamefile/library$
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/handshake$
            - github.com/furytool/furytool/replay/capture$
            - github.com/furytool/furytool/replay/internal/textfile$
            - github.com/furytool/furytool/replay/internal/keys$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        replay:
          list-mode: lax
          files: ["**/replay/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/replay/words$
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/handshake$
            - github.com/furytool/furytool/replay/capture$
            - github.com/furytool/furytool/replay/profile$
            - github.com/furytool/furytool/replay/internal/textfile$
            - github.com/furytool/furytool/replay/internal/keys$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        diff:
          list-mode: lax
          files: ["**/replay/diff/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/replay/words$
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/handshake$
            - github.com/furytool/furytool/replay/capture$
            - github.com/furytool/furytool/replay/profile$
            - github.com/furytool/furytool/replay$
            - github.com/furytool/furytool/replay/internal/keys$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        live:
          list-mode: lax
          files: ["**/replay/live/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/replay/words$
            - github.com/furytool/furytool/handshake/host$
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/handshake$
            - github.com/furytool/furytool/replay/capture$
            - github.com/furytool/furytool/replay/profile$
            - github.com/furytool/furytool/replay$
            - github.com/furytool/furytool/replay/diff$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
        corpus:
          list-mode: lax
          files: ["**/corpus/*.go", "!$test"]
          allow:
            - github.com/furytool/furytool/bitstream$
            - github.com/furytool/furytool/bunch$
            - github.com/furytool/furytool/bunch/link$
            - github.com/furytool/furytool/bunch/actor$
            - github.com/furytool/furytool/handshake$
            - github.com/furytool/furytool/replay/capture$
            - github.com/furytool/furytool/replay/profile$
            - github.com/furytool/furytool/replay$
            - github.com/furytool/furytool/replay/diff$
            - github.com/furytool/furytool/replay/live$
          deny: [{ pkg: github.com/furytool/furytool/, desc: "imports go one way" }]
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
