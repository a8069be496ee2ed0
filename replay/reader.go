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
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// Reader reads inputs of any kind, one after another, as one stream of records.
type Reader struct {
	opts     Options
	inputs   []string
	paths    []string // those yet to be opened
	in       *input
	profile  *profile.Profile
	decoder  Decoder
	encoder  encoder
	selector selector
	record   record.Record
	ahead    *prefetcher[record.Record]
	notices  notices
	summary  summary
	stopping error // what to return once the selector is empty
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
	r, err := open(paths, opts)
	if err == nil && worthPrefetching(paths...) {
		r.ahead = &prefetcher[record.Record]{fill: r.fill, notice: opts.Notice}
	}
	return r, err
}

func open(paths []string, opts Options) (*Reader, error) {
	r := &Reader{opts: opts, inputs: paths, paths: paths, profile: opts.Profile, summary: summary{name: displayName(paths[0])}}
	if len(paths) > 1 {
		r.summary.name += " and the rest"
	}
	r.selector = selector{decoder: &r.decoder, ports: opts.ports()}
	r.encoder.decoder = &r.decoder
	err := r.openNext()
	r.notices.tell(r.opts.Notice)
	if err == nil && r.profile == nil {
		if err = r.load(""); err == nil {
			err = r.chooseProfile()
		}
	}
	if err != nil {
		r.closeInput()
		return nil, err
	}
	return r, nil
}

func (r *Reader) load(name string) (err error) {
	r.profile, err = profile.Open(name, profile.Options{Packages: r.opts.Packages})
	return err
}

// Profile returns the profile in use.
func (r *Reader) Profile() *profile.Profile { return r.profile }

// SetProfile changes the profile. Call it before the first [Reader.Next].
func (r *Reader) SetProfile(p *profile.Profile) { r.profile = p }

// HoldsRecords reports whether the first input is JSON records. Call it before the first [Reader.Next].
func (r *Reader) HoldsRecords() bool { return r.in != nil && r.in.json != nil }

// Next returns the next record, valid until the following call. It returns
// io.EOF at a clean end. Any other error names the file, the place and the
// cause, and comes after all that could be read.
func (r *Reader) Next() (*record.Record, error) {
	r.Survey()
	rec, err := r.next()
	if err != nil {
		r.tellDoubts()
		return nil, err
	}
	return rec, nil
}

// Survey reads ahead, as the first [Reader.Next] otherwise does. The profile then also
// has the classes of packages that the first connections found in a cache, or downloaded.
func (r *Reader) Survey() {
	if r.decoder.Game == nil {
		r.start()
		r.survey()
	}
}

func (r *Reader) start() {
	r.decoder = Decoder{Game: &r.profile.Game, ports: r.opts.ports(), Trace: r.opts.Trace, onNotice: r.say, jury: new(jury)}
}

func (r *Reader) next() (*record.Record, error) {
	if r.ahead == nil {
		err := r.read(&r.record)
		r.notices.tell(r.opts.Notice)
		return &r.record, err
	}
	rec, err := r.ahead.next()
	if err == nil && rec.Decoded {
		r.decoder.complete(rec)
	}
	return rec, err
}

// Doubtful counts the bunches so far whose values are in doubt, without resends.
func (r *Reader) Doubtful() int { return r.decoder.Doubtful() }

// Close releases the input.
func (r *Reader) Close() {
	r.ahead.stop()
	r.tellDoubts()
	r.closeInput()
}

func (r *Reader) closeInput() {
	r.summary.frames += r.in.close()
	r.in = nil
}

func (r *Reader) openNext() (err error) {
	r.closeInput()
	path := r.paths[0]
	r.paths = r.paths[1:]
	var scratch bunch.Packet
	valid := func(b []byte) bool { return scratch.Decode(b, &r.profile.Client.Layout) == nil }
	r.in, err = openInput(path, &r.opts, valid, r.notices.add)
	if err != nil || r.in.json == nil {
		return err
	}
	// The first record may name the profile.
	err = r.readStored(&r.in.stored)
	r.in.pending = err == nil
	return err
}

// readStored reads the next record of a JSON input, and checks its profile.
func (r *Reader) readStored(rec *record.Record) error {
	err := r.in.json.Read(rec)
	switch {
	case err != nil, r.opts.Profile != nil, rec.Profile == "":
	case r.profile == nil && slices.Contains(profile.Builtins(), rec.Profile):
		if err := r.load(rec.Profile); err != nil {
			return err
		}
	case r.profile == nil:
		err = fmt.Errorf("the records were made with the profile %q, which is not built in (%s)%s",
			rec.Profile, strings.Join(profile.Builtins(), ", "), r.advice(Problem{Kind: OtherProfile}))
	case rec.Profile != r.profile.Name:
		err = fmt.Errorf("the record was made with the profile %q, but %s is in use%s", rec.Profile, r.profile.Name, r.advice(Problem{Kind: OtherProfile}))
	}
	return r.in.atRecord(err)
}

func (r *Reader) read(rec *record.Record) error {
	for {
		d := r.selector.next(r.stopping != nil)
		switch {
		case d != nil:
			r.decode(d, rec)
			return nil
		case r.stopping != nil:
			return r.finish()
		case r.in == nil:
			return os.ErrClosed
		}
		filled, err := r.pull(rec)
		if filled {
			return nil
		}
		if errors.Is(err, io.EOF) && len(r.paths) > 0 {
			err = r.openNext()
		}
		r.stopping = err
	}
}

func (r *Reader) decode(d *capture.Datagram, rec *record.Record) {
	f, from := r.decoder.flows.find(d)
	r.decodeOn(f, from, d, rec)
}

func (r *Reader) decodeOn(f *flow, from end, d *capture.Datagram, rec *record.Record) {
	r.decoder.decodeOn(f, from, d, rec)
	if rec.Cut {
		r.summary.cut++
	}
}

// pull reads on in the current input, and reports whether that has filled rec.
func (r *Reader) pull(rec *record.Record) (bool, error) {
	var err error
	switch {
	case r.in.json != nil && r.opts.Stored:
		err = r.nextStored(rec)
	case r.in.json != nil:
		err = r.nextEncoded(rec)
	default:
		d, err := r.in.next()
		if err != nil {
			return false, err
		}
		f, from := r.decoder.flows.find(d)
		if !r.opts.All && d.Frame != 0 && !d.Stamp.Valid && !r.selector.offer(d, f != nil) {
			return false, nil
		}
		r.decodeOn(f, from, d, rec)
	}
	return err == nil, err
}

func (r *Reader) nextStored(rec *record.Record) error {
	var err error
	if r.in.pending {
		*rec, r.in.stored = r.in.stored, record.Record{}
		r.in.pending = false
	} else {
		err = r.readStored(rec)
	}
	if err == nil {
		r.summary.stored++
	}
	return err
}

func (r *Reader) nextEncoded(rec *record.Record) error {
	in := r.in
	if !in.pending {
		if err := r.readStored(&in.stored); err != nil {
			return err
		}
	}
	in.pending, in.datagram = false, in.stored.Datagram()
	if err := r.encoder.encode(&in.stored, &in.datagram); err != nil {
		return in.atRecord(err)
	}
	r.decode(&in.datagram, rec)
	if r.decoder.batch != nil {
		r.decoder.batch.read()
	}
	return in.atRecord(r.encoder.verify(&in.stored, rec))
}

// fill reads a batch of records, whose memory the batch lends them.
func (r *Reader) fill(b *batch[record.Record]) {
	if b.items == nil {
		b.items = make([]record.Item, batchItems)
	}
	b.store.Reset()
	r.decoder.batch = &b.bodies
	items, used := 0, 0
	for b.n = 0; b.n < len(b.values) && items < len(b.items) && used < len(b.bytes) && b.store.Len()+b.bodies.dueBits/minFieldBits < batchValues && r.notices == nil; b.n++ {
		rec := &b.values[b.n]
		rec.Borrow(b.items[items:], b.bytes[used:], &b.store)
		b.err = r.read(rec)
		if b.err != nil {
			break
		}
		items += len(rec.Items)
		used += rec.Kept() + len(rec.Comment)
		rec.Items = slices.Clip(rec.Items)
	}
	r.notices.tell(b.notices.add)
}
