// Command furytool decodes, compares, serves and replays the UDP protocol of
// Unreal Engine 1-3 games. docs/commands.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

// Exit codes.
const (
	exitOK     = 0
	exitDiffer = 1 // differences, findings, or an expectation not met
	exitFailed = 2 // the job could not be done
)

// errUnmet ends a command with exitDiffer, after it has printed why.
var errUnmet = errors.New("an expectation was not met")

// tool is the process's surroundings. Its methods are the commands.
type tool struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	interrupts     interrupts
	terminal       *terminal          // nil unless serve edits typed lines
	profiles       []*profile.Profile // that have been loaded
	named          bool               // the choice of a profile has been told
}

func main() {
	ignoreSignals()
	if len(os.Args) > 1 {
		tuneRuntime(os.Args[1])
	}
	t := &tool{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(t.run(t.interrupts.watch(), os.Args))
}

// tuneRuntime suits the runtime to a command.
func tuneRuntime(command string) {
	switch command {
	case "check", "diff", "report", "stats":
		debug.SetGCPercent(40) // most of their heap is alive, so doubling it would buy little
	case "serve":
		runtime.GOMAXPROCS(1) // it has one loop, and a second thread would only be woken for each datagram
	}
}

func (t *tool) commands() []*cli.Command {
	var all []*cli.Command
	// Help lists the groups in order of name, which their numbers make that of the work.
	for _, group := range []struct {
		job      string
		commands []*cli.Command
	}{
		{"1. Work out a game", []*cli.Command{t.detectCommand(), t.profilesCommand(), t.packagesCommand(), t.classesCommand(), t.objectsCommand()}},
		{"2. Read a capture", []*cli.Command{t.decodeCommand(), t.actorsCommand(), t.checkCommand(), t.statsCommand(), t.scanCommand(), t.reportCommand(), t.extractCommand(), t.dissectorCommand()}},
		{"3. Run a server or a client", []*cli.Command{t.reviveCommand(), t.serveCommand(), t.replayCommand(), t.relayCommand()}},
		{"4. Compare, edit and share", []*cli.Command{t.diffCommand(), t.encodeCommand(), t.scrubCommand()}},
		{"5. The tool itself", []*cli.Command{t.selftestCommand(), t.completionCommand()}},
	} {
		for _, c := range group.commands {
			c.Category = group.job
			c.HideHelpCommand = true // or a file named h would ask for help
			c.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return usageError(c, "%w", err) }
			c.Flags = append(c.Flags, profileFlag(), packagesFlag())
			all = append(all, c)
		}
	}
	return all
}

func (t *tool) app() *cli.App {
	return &cli.App{
		Name:        "furytool",
		Usage:       "decode, compare, serve and replay the packets of Unreal Engine 1-3 games",
		UsageText:   "furytool COMMAND [FLAGS] [FILES]",
		Description: "Exit codes: 0 done, 1 differences or findings, 2 could not do the job.\n\n" + examples("decode capture.pcap", "help decode"),
		Version:     version(),
		Commands:    t.commands(),
		Writer:      t.stdout,
		ErrWriter:   t.stderr,
		// Left to itself, the library splits values at commas, prints usage errors
		// to standard output, and exits with codes of its own. Its completion stays
		// off because completing "--" would run the command.
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError: func(_ *cli.Context, err error, _ bool) error {
			return fmt.Errorf("%w; flags follow the command: see furytool --help", err)
		},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return unknownCommand(c)
			}
			c.App.Writer = t.stderr
			return errors.Join(cli.ShowAppHelp(c), errors.New("name a command"))
		},
	}
}

func (t *tool) run(ctx context.Context, args []string) int {
	app := t.app()
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, args)
	}
	switch {
	case errors.Is(err, errUnmet):
		return exitDiffer
	case err == nil, isClosedPipe(err):
		return exitOK
	}
	t.warn(err.Error())
	return exitFailed
}

// warn writes a message to standard error. It may quote a file, so it is escaped.
func (t *tool) warn(text string) {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = render.Escape(lines[i])
	}
	fmt.Fprintln(t.stderr, "furytool: "+strings.Join(lines, "\n"))
}

func usageError(c *cli.Command, format string, args ...any) error {
	return fmt.Errorf("%s: %w\nsee furytool %[1]s --help", c.Name, fmt.Errorf(format, args...))
}

// wantArgs checks the number of a command's arguments; a negative most is no limit.
func wantArgs(c *cli.Context, least, most int) error {
	n := c.NArg()
	switch {
	case n < least:
		return usageError(c.Command, "give %s", c.Command.ArgsUsage)
	case most >= 0 && n > most:
		return usageError(c.Command, "%q is one argument too many", c.Args().Get(most))
	}
	return nil
}

func examples(lines ...string) string {
	return "Example:\n  furytool " + strings.Join(lines, "\n  furytool ")
}

// unmetIf returns err or, without one, errUnmet if the expectation failed. A
// reader that has left does not change a verdict.
func unmetIf(failed bool, err error) error {
	if failed && (err == nil || isClosedPipe(err)) {
		return errUnmet
	}
	return err
}

func unknownCommand(c *cli.Context) error {
	var names []string
	for _, command := range c.App.VisibleCommands() {
		names = append(names, command.Name)
	}
	return fmt.Errorf("%q is not a command%s; see furytool --help", c.Args().First(), words.Nearest(c.Args().First(), names))
}
