package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/live"
)

const defaultAddress = "127.0.0.1:7777"

// quietHint is how long a loopback socket hears nothing before that is pointed out.
const quietHint = 10 * time.Second

func listenFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "listen", Value: defaultAddress, Usage: "listen on `HOST:PORT`; port 0 takes a free one"},
		numberFlag("max-clients", "refuse new clients past `N`", live.DefaultMaxClients, 1),
		switchFlag("json", "print every packet as a record, and the log to standard error"),
	}
}

func recordFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "record", Usage: "record to `FILE`, a .pcap or a .pcapng"},
		&cli.StringFlag{Name: "dump", Usage: "write each datagram as a raw file in `DIR`"},
		switchFlag("verbose", "log every packet, keep-alives too"),
	}
}

// resolve reads a flag's HOST:PORT. A bare port means loopback.
func resolve(c *cli.Context, flag string) (netip.AddrPort, error) {
	text := c.String(flag)
	_, err := strconv.Atoi(text)
	if err == nil {
		text = "127.0.0.1:" + text
	}
	udp, err := net.ResolveUDPAddr("udp", text)
	if err != nil {
		return netip.AddrPort{}, usageError(c.Command, "--%s wants HOST:PORT: %w", flag, err)
	}
	address := netip.AddrPortFrom(cmp.Or(udp.AddrPort().Addr().Unmap(), netip.IPv4Unspecified()), udp.AddrPort().Port())
	if text == "" || flag == "to" && (address.Port() == 0 || address.Addr().IsUnspecified()) {
		return address, usageError(c.Command, "--%s wants a host and a port, as in %s", flag, defaultAddress)
	}
	return address, nil
}

// listening runs work on a bound socket, with its log and its recordings.
func (t *tool) listening(c *cli.Context, g *handshake.Game, work func(net.PacketConn, *liveLog) error) error {
	address, err := resolve(c, "listen")
	if err != nil {
		return err
	}
	network := "udp"
	if address.Addr().Is4() {
		network = "udp4"
	}
	conn, err := (&net.ListenConfig{Control: claimPort}).ListenPacket(c.Context, network, address.String())
	if err != nil {
		return explainBind(address, err)
	}
	defer conn.Close()
	mode := logAsText
	if c.Bool("json") {
		mode = logAsRecords
	}
	return t.logging(c, g, mode, func(out *liveLog) error {
		fmt.Fprintf(out.stderr, "listening on %v\n", conn.LocalAddr())
		if address.Addr().IsLoopback() {
			defer out.hintIfQuiet(conn.LocalAddr()).Stop()
		}
		return work(conn, out)
	})
}

// explainBind says what to do about a port that cannot be had.
func explainBind(address netip.AddrPort, err error) error {
	switch {
	case isAddressInUse(err):
		return fmt.Errorf("%v is in use by another program; stop that one, or choose another port with --listen", address)
	case isPortForbidden(err):
		return fmt.Errorf("%v may not be used: %s; choose another port with --listen", address, whyForbidden)
	}
	return err
}

func (c *liveLog) hintIfQuiet(address net.Addr) *time.Timer {
	return time.AfterFunc(quietHint, func() {
		_, port, _ := net.SplitHostPort(address.String())
		if !c.heard.Load() {
			c.warn("nothing heard yet. %v is reachable only from this machine, and not across WSL2's boundary in its default NAT mode; for a client elsewhere, use --listen 0.0.0.0:%s", address, port)
		}
	})
}

// logging runs work with a log and the recordings that the flags ask for.
func (t *tool) logging(c *cli.Context, g *handshake.Game, mode logMode, work func(*liveLog) error) error {
	t.interrupts.allowShutdown()
	var r recorders
	err := r.open(&job{tool: t, c: c})
	if err != nil {
		return err
	}
	out := t.newLog(c.Context, g, mode, c.Bool("verbose"))
	out.log.Recorders = r.writers
	err = work(out)
	t.tellNotices(func(text string) { out.warn("%s", text) })
	err = cmp.Or(out.close(), err)
	if r.file != nil {
		if closeErr := r.file.Close(); closeErr != nil {
			return closeErr
		}
	}
	return err
}

// recorders are written as they grow, so that they outlive a crash.
type recorders struct {
	writers []capture.Writer
	file    *os.File
}

func (r *recorders) open(j *job) error {
	if dir := j.c.String("dump"); dir != "" {
		w, err := capture.NewFolderWriter(dir)
		if err != nil {
			return err
		}
		r.writers = append(r.writers, w)
	}
	path := j.c.String("record")
	if path == "" {
		return nil
	}
	err := j.guard(path)
	if err != nil {
		return err
	}
	aside, err := moveAside(path)
	if err != nil {
		return err
	}
	if aside != "" {
		j.warn(fmt.Sprintf("the earlier %s is now %s", path, aside))
	}
	if r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return err
	}
	w, err := capture.NewFrameWriter(r.file, cmp.Or(frameFormat(path), capture.Pcapng))
	if err != nil {
		return errors.Join(err, r.file.Close())
	}
	r.writers = append(r.writers, w)
	return nil
}

// moveAside renames an earlier recording at path, since it may be the only one
// of its kind, and returns its new name.
func moveAside(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return "", nil //nolint:nilerr // creating the file will report a real fault
	}
	aside, err := freeName(path, "")
	if err != nil {
		return "", err
	}
	return aside, os.Rename(path, aside)
}
