package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/transfer"
)

// download is a file on its way to a client.
type download struct {
	transfer.Sender
	last  *link.Receipt // of the newest bunch
	began time.Time
}

// fileBunch takes a client's bunch on a file channel.
func (c *Client) fileBunch(b *bunch.Bunch) {
	switch {
	case b.Open && c.joined: // it gets no close, since the channel may be an actor's by now
		c.remark("refused a download: the client has joined already")
	case b.Open:
		if err := c.startDownload(b); err != nil {
			c.remark("refused a download: %v", err)
			_, _ = c.session.Queue(transfer.Refusal(b.Channel)) // it fails only on a connection that is ending
		}
	case c.download != nil && c.download.Channel == b.Channel && (b.Close || b.Bits > 0):
		c.endDownload("the client gave it up")
	}
}

func (c *Client) startDownload(request *bunch.Bunch) error {
	if c.download != nil && c.download.Sent == c.download.Size {
		c.endDownload("")
	}
	id, uses := transfer.ID(request), c.session.Wire().Uses()
	i := slices.IndexFunc(uses, func(u actor.Use) bool { return u.ID == id })
	open := c.session.Wire().Game().Download
	switch {
	case id == "":
		return fmt.Errorf("its %d bits are not a package's id", request.Bits)
	case i < 0:
		return fmt.Errorf("no package with the id %s was announced to this client", id)
	case c.download != nil:
		return fmt.Errorf("%s is still being sent", c.download.Name)
	case open == nil:
		return fmt.Errorf("the game's files are not given, so there is no %s to send", uses[i].Name)
	}
	file, err := open(uses[i])
	if err != nil {
		return err
	}
	c.download = &download{Sender: transfer.Sender{File: file, Channel: request.Channel}, began: c.host.now}
	c.note("sending %s, of %d bytes", file.Name, file.Size)
	return nil
}

// feed keeps one bunch of the download waiting, so that the connection's rate sets the pace.
func (c *Client) feed() {
	switch d := c.download; {
	case d == nil:
	case c.session.Closing():
		c.endDownload("the connection ended")
	case d.last != nil && d.Sent == d.Size:
		if c.session.Settled() {
			c.endDownload("")
		}
	case d.last == nil || d.last.Sent():
		b, err := d.Next(c.session.Layout())
		if err == nil {
			d.last, err = c.session.Queue(b)
		}
		if err != nil {
			c.endDownload(err.Error())
		}
	}
}

// endDownload logs how the download went. fault is "" if it went well.
func (c *Client) endDownload(fault string) {
	d := c.download
	c.download = nil
	_ = d.Body.Close() // it was only read
	if d.Sent < d.Size {
		_, _ = c.session.Queue(transfer.Refusal(d.Channel)) // it fails only on a connection that is ending
	}
	if fault == "" {
		c.note("sent %s in %v", d.Name, c.host.now.Sub(d.began).Round(time.Millisecond))
	} else {
		c.note("stopped sending %s after %d of %d bytes: %s", d.Name, d.Sent, d.Size, fault)
	}
}

// dropDownload is for a client that joins, and so needs no more of any file.
func (c *Client) dropDownload() {
	switch {
	case c.download == nil:
	case c.download.Sent == c.download.Size:
		c.endDownload("")
	default:
		c.endDownload("the client joined without it")
	}
}
