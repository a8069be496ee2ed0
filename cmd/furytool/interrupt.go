package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

// interrupts decides what Ctrl-C does. By default the process ends at once,
// leaving no half-written file.
type interrupts struct {
	mu    sync.Mutex
	undo  []func()
	grace time.Duration
}

const exitInterrupted = 130

// allowDrain waits a moment after Ctrl-C. That also stops the program that
// feeds a pipe, whose end then lets the command finish properly.
func (i *interrupts) allowDrain() { i.allow(2 * time.Second) }

// allowShutdown leaves the ending to the command, which watches the context.
func (i *interrupts) allowShutdown() { i.allow(10 * time.Second) }

func (i *interrupts) allow(grace time.Duration) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.grace = max(i.grace, grace)
}

// before has undo run if an interrupt ends the process.
func (i *interrupts) before(undo func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.undo = append(i.undo, undo)
}

// remove has an interrupt remove a temporary file or folder, which may already be in place.
func (i *interrupts) remove(temp string) { i.before(func() { _ = os.RemoveAll(temp) }) }

// closeFirst has an interrupt close f before it removes that, which Windows needs.
func (i *interrupts) closeFirst(f *os.File) { i.before(func() { _ = f.Close() }) }

// watch returns a context that the first interrupt cancels. A second one always ends the process.
func (i *interrupts) watch() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		cancel()
		i.mu.Lock()
		grace := i.grace
		i.mu.Unlock()
		select {
		case <-signals:
		case <-time.After(grace):
		}
		i.mu.Lock()
		for _, undo := range slices.Backward(i.undo) {
			undo()
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}
