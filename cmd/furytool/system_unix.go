//go:build unix

package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// ignoreSignals turns two signals into errors that can be handled: a closed
// pipe must not kill a recording, nor the terminal stop a server in the background.
func ignoreSignals() { signal.Ignore(syscall.SIGPIPE, syscall.SIGTTIN) }

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

func isAddressInUse(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }

func enableColour(*os.File) bool { return true }
