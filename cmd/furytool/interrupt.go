package main

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// interrupts decides what Ctrl-C does. By default the process ends at once,
// leaving no half-written file.
type interrupts struct {
	mu    sync.Mutex
	temps []string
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

func (i *interrupts) remove(temp string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.temps = append(i.temps, temp)
}

// watch returns a context that the first interrupt cancels. A second one always ends the process.
func (i *interrupts) watch() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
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
		for _, temp := range i.temps {
			_ = os.RemoveAll(temp) // it may already be in place
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}
