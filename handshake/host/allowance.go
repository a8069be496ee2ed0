package host

import (
	"cmp"
	"fmt"
	"time"

	"github.com/furytool/furytool/handshake"
)

// expense is something of which a client may send only so much.
type expense uint8

const (
	reliableCalls expense = iota
	reliableBytes
	otherCalls
	messages
	datagrams // beyond one for each that it was sent
	expenses
)

// limits gives each expense's rate, as a multiple of the game's for reliable calls, and how many seconds of it may come
// at once. They are our choice. What is reliable must also fit the rate of each client to which the game passes it on.
var limits = [expenses]struct {
	what           string
	times, seconds float64
}{
	reliableCalls: {"reliable calls", 1, 10},
	reliableBytes: {"bytes of reliable calls", 40, 16},
	otherCalls:    {"unreliable calls", 10, 2},
	messages:      {"control messages", 1, 50}, // a client may answer thousands of USES at once
	datagrams:     {"datagrams", 20, 2},
}

// allowance is how much of an expense a client has run up lately.
type allowance struct {
	spent float64
	at    time.Time
}

// spend charges the client, and drops it if that is more than it may send. It reports whether it stays.
func (c *Client) spend(e expense, amount int) bool {
	calls := cmp.Or(c.host.cfg.Game.Calls, handshake.DefaultCalls)
	if calls < 0 {
		return true
	}
	a, limit := &c.allowances[e], &limits[e]
	rate := float64(calls) * limit.times
	if now := c.host.now; !now.Equal(a.at) {
		// What it was sent is a credit, which time does not add to.
		a.spent, a.at = max(min(a.spent, 0), a.spent-rate*now.Sub(a.at).Seconds()), now
	}
	if a.spent = max(a.spent, -rate*limit.seconds) + float64(amount); a.spent <= rate*limit.seconds {
		return true
	}
	c.session.Abort(fmt.Sprintf("dropped, since it sends more than %.0f %s a second; timing.calls in a profile raises the limit", rate, limit.what))
	return false
}

// charge is spend for one of a session's events.
func (c *Client) charge(e *handshake.Event) bool {
	switch {
	case e.Kind == handshake.Heard:
		return c.spend(messages, 1)
	case e.Kind == handshake.Called && (e.Bunch.Reliable || e.Change.Field.Reliable):
		return c.spend(reliableCalls, 1) && c.spend(reliableBytes, e.Bunch.Bits/8/len(e.Body.Changes))
	case e.Kind == handshake.Called:
		return c.spend(otherCalls, 1)
	}
	return true
}
