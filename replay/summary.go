package replay

import (
	"errors"
	"fmt"
	"io"

	"github.com/furytool/furytool/replay/words"
)

// summary counts what is said of the inputs as a whole, once they have ended.
type summary struct {
	name    string
	frames  int
	cut     int
	stored  int
	done    bool
	doubted bool // the doubtful bunches have been told of
}

func (r *Reader) say(text string) { r.notices.add(r.summary.name + ": " + text) }

func (r *Reader) advice(p Problem) string {
	if r.opts.Advise == nil {
		return ""
	}
	return r.opts.Advise(p)
}

// finish says what the input as a whole calls for, and returns its final error.
func (r *Reader) finish() error {
	sum, s := &r.summary, &r.selector
	if sum.done {
		return r.stopping
	}
	sum.done = true
	r.closeInput()
	empty := r.decoder.n+sum.stored == 0 && errors.Is(r.stopping, io.EOF)
	switch {
	case empty && len(s.candidates) > 0:
		list, busiest := s.others()
		problem := Problem{Kind: NoFlow, Port: int(busiest.key.a.Port()), Profile: Suggest(&r.profile.Game, busiest.first)}
		r.stopping = fmt.Errorf("%s: no flow of profile %s was found; the UDP flows are:%s%s", sum.name, r.profile.Name, list, r.advice(problem))
	case empty && sum.frames > 0 && !r.opts.All:
		r.stopping = fmt.Errorf("%s: no UDP datagram was found in its %s", sum.name, words.Count(sum.frames, "frame"))
	case empty:
		r.say("it holds no UDP datagrams")
	case s.skipped > 0:
		r.say(fmt.Sprintf("skipped %s of other UDP flows%s%s", words.Count(s.skipped, "datagram"), s.queries(), r.advice(Problem{Kind: OtherFlows})))
	}
	if sum.cut > 0 {
		r.say(words.Count(sum.cut, "packet") + " cut by the snap length" + r.advice(Problem{Kind: CutPackets}))
	}
	r.reviewDecoding(&r.decoder.tally, r.decoder.n)
	return r.stopping
}

// tellDoubts says, once, how many of the bunches so far were doubtful.
func (r *Reader) tellDoubts() {
	if n := r.Doubtful(); n > 0 && !r.summary.doubted && r.opts.Notice != nil {
		r.summary.doubted = true
		r.opts.Notice(fmt.Sprintf("%s: %s%s", r.summary.name, DoubtNotice(n), r.advice(Problem{Kind: Doubtful})))
	}
}

// DoubtNotice says that so many bunches were doubtful.
func DoubtNotice(bunches int) string {
	return fmt.Sprintf("the values of %s are doubtful, since the schema does not fit them or many like them", words.Count(bunches, "bunch"))
}

func (r *Reader) reviewDecoding(t *tally, packets int) {
	wrong := Problem{Kind: WrongProfile, Profile: Suggest(&r.profile.Game, t.sample)}
	switch {
	case wrong.Profile != "":
		r.say(fmt.Sprintf("profile %s cannot read a packet that the built-in profile %s can%s", r.profile.Name, wrong.Profile, r.advice(wrong)))
	case 2*t.failed > packets:
		r.say(fmt.Sprintf("%d of %s could not be read under profile %s%s", t.failed, words.Count(packets, "packet"), r.profile.Name, r.advice(wrong)))
	case t.irregular > packets/10:
		r.say("the packet ids suggest two senders, but nothing says which sent what" + r.advice(Problem{Kind: NoSenders}))
	}
	if packages := r.profile.Packages; t.classless > 0 && packages != nil {
		r.say(fmt.Sprintf("%s came on channels whose opens the capture lacks, and no class is guessed%s", words.Count(t.classless, "bunch"), r.advice(Problem{Kind: NoOpens})))
	} else if t.blind && packages != nil && packages.Rules().Order == nil {
		r.say("a connection has no USES, so its objects are numbered by the default order of packages, which may not be its own" + r.advice(Problem{Kind: NoOpens}))
	}
}
