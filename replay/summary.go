package replay

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

// summary counts what is said of the inputs as a whole, once they have ended.
type summary struct {
	name   string
	frames int
	cut    int
	stored int
	done   bool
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
	packages := r.profile.Packages
	if t.classless > 0 && packages != nil {
		r.say(fmt.Sprintf("%s came on channels whose opens the capture lacks, and no class is guessed%s", words.Count(t.classless, "bunch"), r.advice(Problem{Kind: NoOpens})))
	} else if t.blind && packages != nil && packages.Rules().Order == nil {
		r.say("a connection has no USES, so its objects are numbered by the default order of packages, which may not be its own" + r.advice(Problem{Kind: NoOpens}))
	}
}

// Suggest returns the name of a built-in profile that reads a client's datagram and
// the control messages in it, where g does not. It returns "" if there is none.
func Suggest(g *handshake.Game, datagram []byte) string {
	if datagram == nil || readsControl(g, datagram) {
		return ""
	}
	for _, name := range profile.Builtins() {
		p, err := profile.Open(name, profile.Options{})
		if err == nil && readsControl(&p.Game, datagram) {
			return name
		}
	}
	return ""
}

// readsControl reports whether g reads a datagram that has control messages, and all of those.
func readsControl(g *handshake.Game, datagram []byte) bool {
	var p bunch.Packet
	if p.Decode(datagram, &g.Client.Layout) != nil {
		return false
	}
	wire, found := handshake.NewWire(g), false
	for i := range p.Items {
		b := &p.Items[i].Bunch
		if p.Items[i].IsAck || !b.IsControl() || !b.Reliable || b.Channel != 0 {
			continue
		}
		content := wire.Read(b, link.Place{}, &g.Client.Layout, nil, nil)
		partial := len(content.Messages) > 0 && slices.ContainsFunc(g.Codec.Tables, func(t handshake.Table) bool { return t.Partial && content.Messages[0].Is(t.Name) })
		if content.Err != nil && !partial {
			return false
		}
		found = found || len(content.Messages) > 0 && content.Messages[0].Name != ""
	}
	return found
}
