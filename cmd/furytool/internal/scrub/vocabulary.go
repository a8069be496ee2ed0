package scrub

import (
	"slices"
	"strings"

	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/profile"
)

// vocabularyOf returns the words that give a game's messages their structure: the names of its
// messages, and its keys with their equals signs. A password of "password" must not take its own key with it.
func vocabularyOf(p *profile.Profile) []string {
	all := p.Codec.Names()
	keys := slices.Concat(profile.PrivateWords, p.Private.Fields)
	lines := []control.Message{control.Parse(p.Hello)}
	for _, rule := range slices.Concat(p.Client.Rules, p.Server.Rules) {
		for _, send := range rule.Send {
			lines = append(lines, send.Messages...)
		}
	}
	for _, m := range lines {
		for _, f := range slices.Concat(m.Fields, m.Options()) {
			keys = append(keys, f.Name)
		}
	}
	for _, key := range keys {
		all = append(all, strings.ToLower(key)+"=")
	}
	return all
}

// inVocabulary reports whether a match is only a part of one of the game's own words.
func (s *Scrubber) inVocabulary(m match[*pattern], b bits) bool {
	if m.value.asked || m.encoding == exact || m.value.before > 0 {
		return false
	}
	value := strings.ToLower(m.value.text)
	for _, word := range s.vocabulary {
		offset := strings.Index(strings.ToLower(word), value)
		start := m.start - offset*m.encoding.width()
		if offset < 0 || start < 0 {
			continue
		}
		text, _, _ := textAt(b, start, m.encoding)
		isKey := strings.HasSuffix(word, "=")
		if isKey && strings.HasPrefix(strings.ToLower(text), word) || !isKey && strings.HasPrefix(text+" ", word+" ") {
			return true
		}
	}
	return false
}
