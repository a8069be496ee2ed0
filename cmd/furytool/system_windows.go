package main

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func ignoreSignals() {}

func isClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA) ||
		errors.Is(err, windows.ERROR_PIPE_NOT_CONNECTED)
}

func isAddressInUse(err error) bool { return errors.Is(err, windows.WSAEADDRINUSE) }

// enableColour asks the console to act on ANSI sequences, which it does not by default.
func enableColour(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
