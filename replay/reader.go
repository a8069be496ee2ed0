package replay

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/internal/words"
	"github.com/furytool/furytool/replay/profile"
)

// Options changes how inputs are read. The zero value is ready for use.
type Options struct {
	// Profile is the game's dialect. If it is nil, records are read by the
	// built-in profile that they name, and other inputs by the default one.
	Profile *profile.Profile
	Format  capture.Format
	Port    int  // take only the flows that use this port
	All     bool // take every UDP flow
	Trace   bool // fill in each record's Spans
	// Stored yields records from JSON as they were stored. Otherwise they are
	// encoded, and decoded afresh.
	Stored bool
	Stdin  io.Reader // what the path "-" reads
	// Notice hears of what was skipped or is odd. It is called from Open and Next.
	Notice func(string)
	// Wrap may watch the reading of each file, from another goroutine. size is
	// negative for a stream, whose reads are made from Next and may block.
	Wrap func(in io.Reader, size int64) io.Reader
}

// Reader reads inputs of any kind, one after another, as one stream of records.
type Reader struct {
	opts        Options
	paths       []string
	name        string // of the first input, for what is said of them all
	profile     *profile.Profile
	decoder     Decoder
	encoder     encoder
	selector    selector
	datagram    capture.Datagram
	record      Record
	ahead       *prefetcher[Record]
	notices     notices
	frames      int
	cut         int
	storedCount int
	stopping    error // what to return once the selector is empty
	stopped     bool

	// The current input.
	path    string
	file    io.Closer
	in      *capture.Reader
	inAhead *prefetcher[capture.Datagram]
	heard   notices // from in, on the goroutine that reads it
	json    *jsonReader
	stored  Record
	pending bool // stored has been read and not yet used
}

// Open starts on the files and folders at paths, expanding any patterns.
func Open(paths []string, opts Options) (*Reader, error) {
	paths, err := capture.Expand(paths, opts.Format)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New("no input is named")
	}
	r := &Reader{opts: opts, paths: paths, name: displayName(paths[0]), profile: opts.Profile}
	if len(paths) > 1 {
		r.name += " and the rest"
	}
	r.selector = selector{decoder: &r.decoder, port: opts.Port}
	if worthPrefetching(paths...) {
		r.ahead = &prefetcher[Record]{fill: r.fillRecords, notice: opts.Notice}
	}
	err = r.openNext()
	if r.notices.tell(r.opts.Notice); err == nil && r.profile == nil {
		r.profile, err = profile.Load(profile.Default)
	}
	if err != nil {
		r.closeInput()
		return nil, err
	}
	return r, nil
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// Profile returns the profile in use.
func (r *Reader) Profile() *profile.Profile { return r.profile }

// SetProfile changes the profile. Call it before the first [Reader.Next].
func (r *Reader) SetProfile(p *profile.Profile) { r.profile = p }

// HoldsRecords reports whether the first input is JSON records. Call it before the first [Reader.Next].
func (r *Reader) HoldsRecords() bool { return r.json != nil }

// Next returns the next record, valid until the following call. It returns
// io.EOF at a clean end. Any other error names the file, the place and the
// cause, and comes after all that could be read.
func (r *Reader) Next() (*Record, error) {
	if r.ahead != nil {
		return r.ahead.next()
	}
	err := r.read(&r.record)
	if r.notices.tell(r.opts.Notice); err != nil {
		return nil, err
	}
	return &r.record, nil
}

// Close releases the input.
func (r *Reader) Close() {
	r.ahead.stop()
	r.closeInput()
}

func (r *Reader) closeInput() {
	r.inAhead.stop()
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
	if r.in != nil {
		r.frames += r.in.Frames()
	}
	r.file, r.in, r.inAhead, r.json = nil, nil, nil, nil
}

func (r *Reader) openNext() (err error) {
	r.closeInput()
	defer r.heard.tell(r.notices.add)
	path := r.paths[0]
	r.paths, r.path = r.paths[1:], displayName(path)
	var scratch bunch.Packet
	opts := capture.Options{Format: r.opts.Format, Notice: r.heard.add, Valid: func(b []byte) bool {
		return scratch.Decode(b, &r.profile.Client.Layout) == nil
	}}
	in, size := r.opts.Stdin, int64(-1)
	if path != "-" || in == nil {
		info, err := os.Stat(path)
		if err != nil || info.IsDir() {
			r.in, err = capture.Open(path, opts)
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if r.file, in = f, f; info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if r.opts.Wrap != nil {
		in = r.opts.Wrap(in, size)
	}
	if r.in, err = capture.NewReader(in, r.path, opts); err != nil {
		return err
	}
	if r.in.Format() == capture.Records {
		r.json = &jsonReader{in: r.in}
		err = r.readStored(&r.stored)
		r.pending = err == nil
	} else if worthPrefetching(path) {
		r.inAhead = &prefetcher[capture.Datagram]{fill: r.fillDatagrams, notice: r.notices.add}
	}
	return err
}

// nextDatagram returns the current input's next datagram.
func (r *Reader) nextDatagram() (*capture.Datagram, error) {
	if r.inAhead != nil {
		return r.inAhead.next()
	}
	err := r.in.Next(&r.datagram)
	r.heard.tell(r.notices.add)
	return &r.datagram, err
}

// readStored reads the next record of a JSON input, and checks its profile.
func (r *Reader) readStored(rec *Record) error {
	err := r.json.next(rec)
	switch {
	case err != nil, r.opts.Profile != nil, rec.Profile == "":
	case r.profile == nil && slices.Contains(profile.Builtins(), rec.Profile):
		r.profile, err = profile.Load(rec.Profile)
	case r.profile == nil:
		err = fmt.Errorf("the records were made with the profile %q, which is not built in (%s); give its file with --profile",
			rec.Profile, strings.Join(profile.Builtins(), ", "))
	case rec.Profile != r.profile.Name:
		err = fmt.Errorf("the record was made with the profile %q, but %s is in use; choose one with --profile", rec.Profile, r.profile.Name)
	}
	return r.atRecord(err)
}

func (r *Reader) atRecord(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("%s: line %d: %w", r.path, r.json.line, err)
}

func (r *Reader) read(rec *Record) error {
	if r.decoder.Game == nil {
		r.decoder = Decoder{Game: &r.profile.Game, Port: r.opts.Port, Trace: r.opts.Trace}
		r.encoder.game = &r.profile.Game
	}
	for {
		d := r.selector.next(r.stopping != nil)
		if d == nil && r.stopping != nil {
			return r.finish()
		}
		var err error
		switch {
		case d != nil:
		case r.json != nil && r.opts.Stored:
			if err = r.nextStored(rec); err == nil {
				return nil
			}
		case r.json != nil:
			d, err = r.nextEncoded()
		default:
			if d, err = r.nextDatagram(); err == nil && !r.opts.All && d.Frame != 0 && !r.selector.offer(d) {
				d = nil
			}
		}
		if err == nil && d != nil {
			if r.decoder.Decode(d, rec); rec.Cut {
				r.cut++
			}
			return nil
		}
		if errors.Is(err, io.EOF) && len(r.paths) > 0 {
			err = r.openNext()
		}
		r.stopping = err
	}
}

func (r *Reader) nextStored(rec *Record) error {
	if r.pending {
		*rec, r.stored, r.pending = r.stored, Record{}, false
	} else if err := r.readStored(rec); err != nil {
		return err
	}
	r.storedCount++
	return nil
}

func (r *Reader) nextEncoded() (*capture.Datagram, error) {
	if !r.pending {
		if err := r.readStored(&r.stored); err != nil {
			return nil, err
		}
	}
	r.pending, r.datagram = false, r.stored.Datagram()
	var err error
	r.datagram.Data, err = r.encoder.encode(&r.stored)
	return &r.datagram, r.atRecord(err)
}

// finish says what the input as a whole calls for, and returns its final error.
func (r *Reader) finish() error {
	if r.stopped {
		return r.stopping
	}
	r.stopped = true
	r.closeInput()
	d, s := &r.decoder, &r.selector
	say := func(format string, args ...any) { r.notices.add(r.name + ": " + fmt.Sprintf(format, args...)) }
	switch empty := d.n+r.storedCount == 0 && errors.Is(r.stopping, io.EOF); {
	case empty && len(s.candidates) > 0:
		r.stopping = fmt.Errorf("%s: no flow of profile %s was found; the UDP flows are:%s", r.name, r.profile.Name, s.others())
	case empty && r.frames > 0 && !r.opts.All:
		r.stopping = fmt.Errorf("%s: no UDP datagram was found in its %s", r.name, words.Count(r.frames, "frame"))
	case empty:
		say("it holds no UDP datagrams")
	case s.skipped > 0:
		say("skipped %s of other UDP flows (--all or --port N takes them)", words.Count(s.skipped, "datagram"))
	}
	if r.cut > 0 {
		say("%s cut by the snap length; capture whole packets with dumpcap -s 0, tcpdump -s 0 or pktmon start --capture --pkt-size 0 (pktmon's default is 128 bytes)",
			words.Count(r.cut, "packet"))
	}
	if failed := d.n - d.understood; 2*failed > d.n {
		say("%d of %s could not be read under profile %s; if this is another game, `furytool detect` works out its layout",
			failed, words.Count(d.n, "packet"), r.profile.Name)
	} else if d.irregular > d.n/10 {
		say("the packet ids suggest two senders, but nothing says which sent what; start hex lines with C>S or S>C, or put c2s or s2c in file names")
	}
	return r.stopping
}
