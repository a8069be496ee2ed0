package check

import (
	"fmt"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
)

// Severity says how much a finding matters.
type Severity string

// The severities. Info never fails a check.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Kind names a sort of finding.
type Kind string

// The kinds of finding.
const (
	Malformed         Kind = "malformed"
	Cut               Kind = "cut"
	Oversized         Kind = "oversized"
	SequenceHole      Kind = "sequence-hole"
	ResendChanged     Kind = "resend-changed"
	NeverAcked        Kind = "never-acked"
	AckUnsent         Kind = "ack-unsent"
	AckLoop           Kind = "ack-loop"
	UnopenedChannel   Kind = "unopened-channel"
	UsesWithoutHave   Kind = "uses-without-have"
	Stalled           Kind = "stalled"
	Silence           Kind = "silence"
	LeftoverBits      Kind = "leftover-bits"
	ReusedID          Kind = "reused-id"
	MissingPackage    Kind = "missing-package"
	AbstractOpen      Kind = "abstract-open"
	UnknownObject     Kind = "unknown-object"
	ReopenedChannel   Kind = "reopened-channel"
	UnopenedReference Kind = "unopened-reference"
	WrongWay          Kind = "wrong-way"
	Schema            Kind = "schema"
)

const infoAdvice = "nothing need be wrong: a fuller capture, or a fuller profile, would tell"

var advice = map[Kind]string{
	Malformed:         "look at it with decode --bits; if most packets fail, try detect",
	Cut:               "capture whole packets: dumpcap -s 0, tcpdump -s 0 or pktmon start --capture --pkt-size 0",
	Oversized:         "send smaller packets or, if the real game sent this, raise max_packet in the profile",
	SequenceHole:      "number each channel's reliable bunches from 1 without gaps, and resend lost ones: the receiver holds back all that follows",
	ResendChanged:     "resend the same bits, and give new content the next sequence: the receiver drops repeats unread",
	NeverAcked:        "check that the receiver hears this packet, and acks every packet by its id",
	AckUnsent:         "ack the id of the peer's packet, and not a sequence or a count of your own",
	AckLoop:           "do not answer an ack-only packet at once; let its ack ride on the next packet",
	UnopenedChannel:   "set the open flag on a channel's first bunch",
	UsesWithoutHave:   "check the package's id: a wrong one is reported to make the client hang up",
	Stalled:           "compare this line, and the one that should answer it, with a good conversation: diff --by bunches",
	Silence:           "send a keep-alive whenever there is nothing else to send",
	LeftoverBits:      "a field before this point is too wide, too narrow or missing; look with decode --bits",
	ReusedID:          "give every packet the next id, resends and keep-alives included",
	MissingPackage:    "give --packages the install that this connection was made with",
	AbstractOpen:      "open a subclass: the client is reported to ack this, and to ignore it",
	UnknownObject:     "look the number up with objects --capture: it depends on the order of USES",
	ReopenedChannel:   "close a channel, and wait for the ack, before it gets another actor",
	UnopenedReference: "open an actor's channel before anything refers to it",
	Schema:            "run furytool detect with --packages, which tries other wire forms; or look with decode --bits",
	WrongWay:          "a server makes the calls that run on the client, and a client those that run on the server",
}

// Finding is one thing wrong with a conversation.
type Finding struct {
	Severity Severity `json:"severity"`
	Kind     Kind     `json:"kind"`
	N        int      `json:"n"`
	Frame    int      `json:"frame"` // N, for an input without frames
	Conn     int      `json:"conn"`
	Message  string   `json:"message"`
	Advice   string   `json:"advice"`
}

// Text returns the finding on one line, escaped.
func (f *Finding) Text(p render.Palette) string {
	style := map[Severity]render.Style{Info: render.Dim, Warning: render.Yellow, Error: render.Red}[f.Severity]
	return fmt.Sprintf("%s: frame %d: %s: %s", p.Paint(style, string(f.Severity)), f.Frame, f.Kind, render.Escape(f.Message))
}
