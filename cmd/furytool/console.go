package main

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay/profile"
)

const consoleHelp = `While it runs, type:
  a line                          to send it to the newest client (@2 LINE for connection 2)
  {channel = 1, write = [...]}    to send a bunch, written as in a rule
  # a note                        to keep it in a pcapng recording
On a terminal, or with a script, also:
  :help, :clients, :actors        to list these
  :kick N                         to end connection N
  :world.actor(4).Health = 5      or any other line of script, to run it and print its value
`

// obey carries out what is typed while serving. The end of input does not end the server.
func (s *serving) obey(lines iter.Seq[string]) {
	for line := range lines {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if s.interactive && (line == "help" || line == "?") {
			line = ":help"
		}
		command, isCommand := strings.CutPrefix(line, ":")
		var err error
		if isCommand && s.commands {
			err = s.server.Do(func(h *host.Host) error { return s.command(h, strings.TrimSpace(command)) })
		} else {
			err = s.send(line)
		}
		if err != nil {
			s.out.warn("%v", err)
		}
	}
}

func (s *serving) send(line string) error {
	if err := s.sendLine(line); err != nil {
		return fmt.Errorf("not sent: %w", err)
	}
	return nil
}

func (s *serving) sendLine(line string) error {
	if note, isNote := strings.CutPrefix(line, "#"); isNote {
		return s.server.Comment(strings.TrimSpace(note))
	}
	conn := 0
	if strings.HasPrefix(line, "@") {
		target, text, _ := strings.Cut(line[1:], " ")
		conn, _ = strconv.Atoi(target)
		if conn < 1 {
			return fmt.Errorf("@%s is not a connection's number", target)
		}
		line = strings.TrimSpace(text)
	}
	if line == "" {
		return nil
	}
	send, err := profile.ParseSend(line)
	if err != nil {
		return err
	}
	return s.server.Send(conn, send)
}

func (s *serving) command(h *host.Host, line string) error {
	word, rest, _ := strings.Cut(line, " ")
	switch {
	case line == "help" || line == "":
		_, err := fmt.Fprint(s.out.notes, consoleHelp)
		return err
	case line == "clients":
		return s.list("clients", []string{"conn", "address", "reached", "name"}, clientRows(h))
	case line == "actors":
		return s.list("actors", []string{"actor", "class", "client"}, actorRows(h))
	case word == "kick":
		return kick(h, strings.TrimSpace(rest))
	}
	value, err := s.script.Eval(line)
	if value != "" {
		fmt.Fprintln(s.out.notes, render.Escape(value))
	}
	return err
}

func (s *serving) list(what string, columns []string, rows [][]string) error {
	if rows == nil {
		_, err := fmt.Fprintln(s.out.notes, "there are no", what)
		return err
	}
	return render.Table(s.out.notes, columns, rows)
}

func clientRows(h *host.Host) (rows [][]string) {
	for _, c := range h.Clients() {
		name, _ := c.Login.Option("Name")
		rows = append(rows, []string{strconv.Itoa(c.ID), c.Address.String(), c.Stage().String(), name})
	}
	return rows
}

func actorRows(h *host.Host) (rows [][]string) {
	for _, a := range h.World().Actors() {
		row := []string{strconv.Itoa(a.Number), a.Class.Name, ""}
		if owner := h.Owner(a); owner != nil {
			row[2] = strconv.Itoa(owner.ID)
		}
		rows = append(rows, row)
	}
	return rows
}

func kick(h *host.Host, conn string) error {
	for _, c := range h.Clients() {
		if strconv.Itoa(c.ID) == conn {
			c.Kick("kicked at the console")
			return nil
		}
	}
	return fmt.Errorf(":kick needs the number of a connection that :clients lists, and not %q", conn)
}
