package handshake

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/literal"
)

// Rule answers a control message or an actor call.
type Rule struct {
	// On is the trigger's name, ignoring case. If a class has such a call, it means
	// that call alone; but a handshake message's name does so only when it is spelt
	// exactly as the call is.
	On    string
	Match []Field // patterns for the trigger's fields: * is any run of characters
	After time.Duration
	Every time.Duration // if not 0, the rule repeats at this interval
	Times int           // how often it fires in all, with Every; 0 is for ever
	Send  []Send
	Close bool // end the connection after sending
}

// trigger is the message or call that a rule answers.
type trigger struct {
	Message
	args literal.Value // of a call, with zeros for those that are absent
}

func (t *trigger) isCall() bool { return t.args.Kind != literal.None }

func (r *Rule) matches(g *Game, t *trigger) bool {
	switch {
	case !t.Is(r.On):
		return false
	case t.isCall() && g.HasMessage(r.On) && r.On != t.Name:
		return false
	case !t.isCall() && g.meansCall(r.On):
		return false
	}
	return !slices.ContainsFunc(r.Match, func(f Field) bool {
		value, ok := t.Field(f.Name)
		return !ok || !glob(strings.ToLower(f.Value), strings.ToLower(value))
	})
}

// meansCall reports whether a rule on that name leaves control messages alone.
func (g *Game) meansCall(on string) bool {
	if slices.ContainsFunc(g.Codec.Tables, func(t Table) bool { return t.Name == on }) {
		return false
	}
	return slices.ContainsFunc(g.Catalog.Fields(on), func(f *actor.Field) bool {
		return f.Type == actor.Call && (f.Name == on || !g.HasMessage(on))
	})
}

// glob is not path.Match, whose * stops at the slashes of a URL and whose ?
// and [ are characters that URLs and map names hold.
func glob(pattern, s string) bool {
	parts := strings.Split(pattern, "*")
	s, ok := strings.CutPrefix(s, parts[0])
	if !ok || len(parts) == 1 {
		return ok && s == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, s, ok = strings.Cut(s, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(s, parts[len(parts)-1])
}

// Check reports why an end of g, sending in layout l, could not send s with
// some value of its variables. What depends on a trigger is not checked.
func (g *Game) Check(s *Send, l *bunch.Layout) error {
	wire := NewWire(g)
	for turn := 0; ; turn++ {
		sc := scope{vars: g.Vars, turn: turn, checking: true}
		b, _, err := wire.build(sc.fill(s), link.Place{}, l)
		switch {
		case errors.Is(sc.err, errUnbound):
			err = link.Check(s.Bunch, l)
		case sc.err != nil:
			err = sc.err
		case errors.Is(err, actor.ErrNoClass) && !s.Bunch.Open && !g.Catalog.Empty():
			err = nil // an earlier open will give the channel its class
		case err == nil:
			err = link.Check(b, l)
		}
		if err != nil || !sc.swept || turn+1 >= g.Turns() {
			return err
		}
	}
}

// Rules is the [Handler] that runs one end's rules on one session. Call
// [Rules.Run] at its [Rules.Deadline].
type Rules struct {
	session *Session
	game    *Game // whose rules the timers are
	timers  []timer
}

// timer is a rule that has yet to fire, or to fire again.
type timer struct {
	at      time.Time
	rule    *Rule
	trigger *trigger
	fired   int
}

// maxTimers bounds what a peer can make us remember by repeating a trigger.
const maxTimers = 1024

// NewRules returns the rules of s's end, in whichever game s has at the time.
func NewRules(s *Session) *Rules { return &Rules{session: s} }

// refresh cancels the timers of a session that is closing, or has another game.
func (r *Rules) refresh() {
	if r.game != r.session.wire.game || r.session.Closing() {
		r.game, r.timers = r.session.wire.game, nil
	}
}

// Handle fires the rules that a control message or a call matches.
func (r *Rules) Handle(now time.Time, e *Event) {
	var name string
	switch {
	case e.Kind == Heard && !e.moot:
		name = e.Message.Name
	case e.Kind == Called:
		name = e.Change.Field.Name
	default:
		return
	}
	r.refresh()
	rules := r.game.end(r.session.side).Rules
	if !slices.ContainsFunc(rules, func(rule Rule) bool { return strings.EqualFold(rule.On, name) }) {
		return
	}
	t := &trigger{Message: e.Message}
	if e.Kind == Called {
		t.args = completed(e.Body.Codec, e.Change)
		t.Message = callMessage(name, t.args)
	}
	for i := range rules {
		rule := &rules[i]
		if !rule.matches(r.game, t) || len(r.timers) >= maxTimers {
			continue
		}
		if rule.Every > 0 { // a second trigger restarts the repeats
			r.timers = slices.DeleteFunc(r.timers, func(t timer) bool { return t.rule == rule })
		}
		r.timers = append(r.timers, timer{at: now.Add(rule.After), rule: rule, trigger: t})
	}
	r.Run(now)
}

// completed returns a call's arguments in text, with a zero for each absent one.
func completed(codec *actor.Codec, c *actor.Change) literal.Value {
	typed := codec.Complete(c.Field, &c.Value)
	args := typed.Literal(c.Field)
	for _, m := range c.Field.Members {
		if m.Type == actor.Name && args.Get(m.Name).Kind == literal.None {
			args.Items = append(args.Items, literal.Value{Kind: literal.Text, Name: m.Name, Text: "None"})
		}
	}
	return args
}

// next returns the position of the timer that is due first, or -1.
func (r *Rules) next() int {
	r.refresh()
	first := -1
	for i, t := range r.timers {
		if first < 0 || t.at.Before(r.timers[first].at) {
			first = i
		}
	}
	return first
}

// Deadline returns when a delayed or repeating rule is next due, or the zero time.
func (r *Rules) Deadline() time.Time {
	first := r.next()
	if first < 0 {
		return time.Time{}
	}
	return r.timers[first].at
}

// Run fires the rules that are due at now.
func (r *Rules) Run(now time.Time) {
	for first := r.next(); first >= 0 && !r.timers[first].at.After(now); first = r.next() {
		t := r.timers[first]
		r.timers = slices.Delete(r.timers, first, first+1)
		t.fired++
		again := t.rule.Every > 0 && t.fired != t.rule.Times
		if again {
			// Keep the rhythm, but do not make up for a stall with a burst.
			t.at = t.at.Add((now.Sub(t.at)/t.rule.Every + 1) * t.rule.Every)
			r.timers = append(r.timers, t)
		}
		r.fire(&t)
		if t.rule.Close && !again {
			r.session.Close("closed by the rule on " + t.rule.On)
		}
	}
}

func (r *Rules) fire(t *timer) {
	s := r.session
	for i := range t.rule.Send {
		_, err := s.sendTemplate(&t.rule.Send[i], t.trigger)
		switch {
		case errors.Is(err, link.ErrQueueFull):
			s.Abort("the " + s.peerName() + " does not take what the rules send")
		case err != nil && !errors.Is(err, ErrClosed):
			s.remark("the rule on %s could not send entry %d: %v", t.rule.On, i+1, err)
		}
	}
}
