package main

import (
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/bounds"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

func formatFlag() cli.Flag {
	return choiceFlag("format", "read the input as this `KIND`, whatever it looks like", "", "pcap", "pcapng", "raw", "hex", "demo", "records")
}

func inputFlags() []cli.Flag {
	return []cli.Flag{
		formatFlag(),
		portFlag("take only the UDP flows that use the server's port `N`"),
		switchFlag("all", "take every UDP flow"),
	}
}

// job is one run of a command that reads inputs and writes a result.
type job struct {
	*tool
	c   *cli.Context
	in  *replay.Reader
	out *output

	barMu sync.Mutex // a file may be opened by the goroutine that reads ahead
	bar   *progressbar.ProgressBar

	// records counts what has been read. A job that fails before the first leaves no file.
	records int
	scratch []byte // for the line being written
	said    []string
}

// readOptions returns how the flags say to read. The profile stays nil unless
// one is named, so that records can name their own.
func (j *job) readOptions() (replay.Options, error) {
	c := j.c
	opts := replay.Options{
		Format: capture.Format(c.String("format")), Ports: portsOf(c), All: c.Bool("all"), Packages: c.StringSlice("packages"),
		Stdin: j.stdin, Notice: j.notice, Advise: advise, Wrap: j.wrap,
	}
	err := exclusive(c, "port", "all")
	if err == nil && (c.IsSet("profile") || c.IsSet("set") || c.IsSet("level") || c.IsSet("game")) {
		opts.Profile, err = j.loadProfile(c)
	}
	return opts, err
}

// open starts on paths. adjust may change how they are read.
func (j *job) open(paths []string, adjust func(*replay.Options)) error {
	opts, err := j.readOptions()
	if err != nil {
		return err
	}
	if adjust != nil {
		adjust(&opts)
	}
	if j.in != nil {
		j.in.Close()
	}
	j.in, err = replay.Open(paths, opts)
	if err == nil {
		j.adopt(j.in.Profile())
	}
	return err
}

// reading runs work with the command's arguments open as j.in and its output as j.out.
func (t *tool) reading(c *cli.Context, adjust func(*replay.Options), work func(*job) error) error {
	j := &job{tool: t, c: c}
	err := wantArgs(c, 1, -1)
	if err != nil {
		return err
	}
	err = j.open(c.Args().Slice(), adjust)
	if err == nil {
		err = j.create(c.String("output"))
	}
	if err == nil {
		err = work(j)
	}
	return j.finish(err)
}

// printing runs work with the command's output as j.out.
func (t *tool) printing(c *cli.Context, work func(*job) error) error {
	j := &job{tool: t, c: c}
	err := j.create(c.String("output"))
	if err == nil {
		err = work(j)
	}
	return j.finish(err)
}

// finish puts the output in place, and returns the job's error.
func (j *job) finish(err error) error {
	if j.in != nil {
		j.in.Close()
	}
	j.clearBar()
	j.tellNotices(j.notice)
	if j.out == nil {
		return err
	}
	failed := err != nil && !errors.Is(err, errUnmet)
	outErr := j.out.close(!failed || j.records > 0)
	if outErr == nil || isClosedPipe(outErr) && err != nil || errors.Is(err, outErr) {
		return err
	}
	if !failed {
		return outErr
	}
	return errors.Join(err, outErr)
}

// each calls do with every record, until the input ends or either fails.
func (j *job) each(do func(*record.Record) error) error {
	defer j.clearBar()
	advisor := bounds.New(&j.in.Profile().Game)
	for {
		rec, err := j.in.Next()
		if errors.Is(err, io.EOF) {
			j.hint(advisor)
			return nil
		}
		if err != nil {
			return err
		}
		j.records++
		if advisor != nil {
			advisor.Add(rec)
		}
		if err = do(rec); err != nil {
			return err
		}
	}
}

// hint says if a class's bunches would fit another bound of handles, in the commands that show them.
func (j *job) hint(advisor *bounds.Advisor) {
	if advisor == nil || !slices.Contains([]string{"decode", "stats", "check", "actors"}, j.c.Command.Name) {
		return
	}
	for _, hint := range advisor.Hints() {
		j.notice(hint)
	}
}

// then writes a result that sums up the input. If reading failed part-way,
// what was read is still summed up, and the failure is what the job returns.
func (j *job) then(readErr error, write func() error) error {
	if readErr != nil && j.records == 0 {
		return readErr
	}
	err := write()
	if readErr == nil {
		return err
	}
	return readErr
}

// notice says something about the input, once, though that may be read several times.
func (j *job) notice(text string) {
	const maxRemembered = 1000
	if slices.Contains(j.said, text) {
		return
	}
	if len(j.said) < maxRemembered {
		j.said = append(j.said, text)
	}
	j.clearBar()
	if j.out != nil {
		_ = j.out.Flush() // keeps the two streams in order; an error stays in the writer
	}
	j.warn(text)
}

// longRead is the size of a file, in bytes, that gets a progress bar.
const longRead = 16 << 20

// wrap shows the progress of a long file, and lets out what has been decoded
// before each wait on a stream.
func (j *job) wrap(in io.Reader, size int64) io.Reader {
	if size < 0 {
		j.interrupts.allowDrain()
		return readerFunc(func(p []byte) (int, error) {
			if j.out != nil {
				if err := j.out.Flush(); err != nil {
					return 0, err
				}
			}
			return in.Read(p)
		})
	}
	// A listing that scrolls on the terminal shows its own progress.
	scrolls := j.c.Command.Name == "decode" || j.c.Command.Name == "scan" || j.c.Command.Name == "encode" || j.c.Command.Name == "actors"
	if size < longRead || !isTerminal(j.stderr) || scrolls && isTerminal(j.stdout) && j.c.String("output") == "" {
		return in
	}
	j.barMu.Lock()
	defer j.barMu.Unlock()
	if j.bar == nil || j.bar.IsFinished() {
		j.bar = progressbar.NewOptions64(size, progressbar.OptionSetWriter(j.stderr), progressbar.OptionSetDescription("reading"),
			progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
			progressbar.OptionUseANSICodes(actsOnANSI(j.stderr))) // without which it is never erased on Windows
	} else {
		j.bar.AddMax64(size)
	}
	return io.TeeReader(in, progress{j.bar})
}

// progress keeps a fault of the bar, as when a file grows, from failing the read.
type progress struct{ bar *progressbar.ProgressBar }

func (p progress) Write(b []byte) (int, error) {
	_ = p.bar.Add(len(b))
	return len(b), nil
}

func (j *job) clearBar() {
	j.barMu.Lock()
	defer j.barMu.Unlock()
	if j.bar != nil {
		_ = j.bar.Clear() // only the display
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
