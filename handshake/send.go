package handshake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
)

// Send queues one bunch, with its variables filled in. For text that is not
// one's own, such as a player's, use [Session.Say].
func (s *Session) Send(send rules.Send) (*link.Receipt, error) { return s.sendTemplate(&send, nil) }

// Say queues one reliable control message, exactly as it is given.
func (s *Session) Say(line string) (*link.Receipt, error) {
	send := rules.Line(line)
	return s.send(&send, false)
}

// Queue queues a bunch as it is. It makes no Queued event.
func (s *Session) Queue(b bunch.Bunch) (*link.Receipt, error) { return s.queue(&b, Content{}) }

// Vars returns the game's variables, each with the one value that it has on this connection.
func (s *Session) Vars() []rules.Var { return s.scope(nil).Values() }

func (s *Session) scope(cause *rules.Trigger) *rules.Scope {
	return &rules.Scope{Vars: s.wire.game.Vars, Turn: s.opts.Turn, Trigger: cause}
}

func (s *Session) sendTemplate(template *rules.Send, cause *rules.Trigger) (*link.Receipt, error) {
	sc := s.scope(cause)
	send := sc.Fill(template)
	if sc.Err != nil && s.reason == "" {
		return nil, sc.Err
	}
	return s.send(send, sc.Swept)
}

func (s *Session) send(send *rules.Send, swept bool) (*link.Receipt, error) {
	if s.reason != "" {
		return nil, ErrClosed
	}
	b, content, err := s.wire.build(send, s.nextPlace(), s.Layout())
	if err != nil {
		return nil, err
	}
	receipt, err := s.queue(&b, content)
	if err == nil {
		s.emit(Event{Kind: Queued, Text: label(send, &b), Bunch: b, Receipt: receipt, Swept: swept})
	}
	return receipt, err
}

// build returns the bunch of a Send whose variables have been filled in.
func (w *Wire) build(send *rules.Send, at link.Place, l *bunch.Layout) (b bunch.Bunch, c Content, err error) {
	b = send.Bunch
	switch {
	case send.Actor != nil:
		_, occupant := w.Find(&b, at)
		c, err = w.Write(&b, nil, send.Actor, occupant.Class, l)
	case len(send.Messages)+len(send.Write) > 0:
		_, err = w.Write(&b, send.Messages, nil, nil, l)
		if err == nil {
			err = w.appendFields(&b, send.Write, l)
		}
	}
	return b, c, err
}

func label(send *rules.Send, b *bunch.Bunch) string {
	if len(send.Messages) == 0 {
		return fmt.Sprintf("%d bits on channel %d", b.Bits, b.Channel)
	}
	var lines []string
	for _, m := range send.Messages {
		lines = append(lines, m.String())
	}
	return strings.Join(lines, " | ")
}

// nextPlace puts our bunches in the order in which they are queued.
func (s *Session) nextPlace() link.Place {
	return link.Place{Side: s.side, Packet: s.sent + 1, Sequence: s.sent + 1}
}

// queue sends b, and follows what it says, opens and closes. content is what is known of it already.
func (s *Session) queue(b *bunch.Bunch, content Content) (*link.Receipt, error) {
	if s.reason != "" {
		return nil, ErrClosed
	}
	if b.IsControl() || b.Open && content.Body == nil {
		s.scratch.Reset()
		content = s.wire.Read(b, s.nextPlace(), s.Layout(), &s.scratch)
	}
	err := s.announceBefore(content.Messages)
	if err != nil {
		return nil, err
	}
	receipt, err := s.conn.Send(*b)
	if err != nil {
		return nil, err
	}
	if b.HasType() || b.Close || b.IsControl() { // any other has only fields
		s.wire.Follow(b, s.nextPlace(), &content)
	}
	s.sent++
	for _, m := range content.Messages {
		s.said(m)
	}
	if b.ClosesConnection() {
		s.reason, s.closing = "closed by the script", receipt
	}
	return receipt, nil
}

// announceBefore sends the game's USES lines ahead of DLMGR or WELCOME, unless some have been sent.
func (s *Session) announceBefore(messages []control.Message) error {
	due := s.side == link.Server && s.wire.game.Announce != nil && !s.opts.Manual && len(s.wire.Uses()) == 0 && !s.welcomed
	if !due || !slices.ContainsFunc(messages, func(m control.Message) bool { return m.Stage() == control.StageWelcome || m.Is("DLMGR") }) {
		return nil
	}
	for _, line := range s.wire.game.Announce() {
		if _, err := s.Say(line); err != nil {
			return err
		}
	}
	return nil
}
