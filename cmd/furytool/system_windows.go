package main

import (
	"errors"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func ignoreSignals() {}

func isClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA) ||
		errors.Is(err, windows.ERROR_PIPE_NOT_CONNECTED)
}

func isAddressInUse(err error) bool { return errors.Is(err, windows.WSAEADDRINUSE) }

func isPortForbidden(err error) bool { return errors.Is(err, windows.WSAEACCES) }

const whyForbidden = "another program has it to itself, or Windows has reserved it for Hyper-V or WSL " +
	"(netsh interface ipv4 show excludedportrange protocol=udp lists those)"

// claimPort makes a bind fail where another program has the port on every address. Without
// that, Windows allows it, and the two then share the datagrams. It also keeps others from doing so later.
func claimPort(network, address string, conn syscall.RawConn) error {
	const exclusiveAddressUse = ^windows.SO_REUSEADDR
	_, port, _ := net.SplitHostPort(address)
	probe, err := net.ListenPacket(network, ":"+port)
	if isAddressInUse(err) {
		return err
	}
	if err == nil {
		_ = probe.Close() // it was never used
	}
	var optionErr error
	err = conn.Control(func(fd uintptr) {
		optionErr = windows.SetsockoptInt(windows.Handle(fd), windows.SOL_SOCKET, exclusiveAddressUse, 1)
	})
	return errors.Join(err, optionErr)
}

func inForeground(*os.File) bool { return true }

// enableColour asks the console to act on ANSI sequences, which it does not by default.
func enableColour(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// createVanishing creates a file that goes when it is closed, however the process ends.
func createVanishing(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
