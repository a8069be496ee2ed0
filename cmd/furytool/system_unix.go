//go:build unix

package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// ignoreSignals turns two signals into errors that can be handled: a closed
// pipe must not kill a recording, nor the terminal stop a server in the background.
func ignoreSignals() { signal.Ignore(syscall.SIGPIPE, syscall.SIGTTIN) }

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

func isAddressInUse(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }

func isPortForbidden(err error) bool { return errors.Is(err, syscall.EACCES) }

const whyForbidden = "a port below 1024 needs an administrator"

// claimPort has nothing to do: here, a port that is bound on any address is refused.
func claimPort(_, _ string, _ syscall.RawConn) error { return nil }

// inForeground reports whether the terminal f is this process's to change.
func inForeground(f *os.File) bool {
	group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

func enableColour(*os.File) bool { return true }

// createVanishing creates a file that goes when it is closed, however the process ends.
func createVanishing(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return f, os.Remove(path)
}
