package bitstream

// SetTrace makes r add a span to t for each field that it reads. Nil turns tracing off.
func (r *Reader) SetTrace(t *Trace) { r.trace = t }

// Tracing reports whether r has a trace, and so whether descriptions are worth making.
func (r *Reader) Tracing() bool { return r.trace != nil }

// Mark is a saved position of a [Reader].
type Mark struct{ pos, spans int }

// Mark saves the position, for [Reader.Rewind], [Reader.Group] and [Reader.Nest].
func (r *Reader) Mark() Mark {
	m := Mark{pos: r.pos}
	if r.trace != nil {
		m.spans = len(r.trace.Spans)
	}
	return m
}

// Rewind returns to m, forgetting the error and the spans that came after it.
func (r *Reader) Rewind(m Mark) {
	r.pos = m.pos
	r.limit = r.end
	r.err = nil
	if r.trace != nil {
		r.trace.Spans = r.trace.Spans[:m.spans]
	}
}

// Group files the spans traced since m under name.
func (r *Reader) Group(m Mark, name string) {
	spans := r.since(m)
	for i := range spans {
		spans[i].Group = prefixed(name, "/", spans[i].Group)
	}
}

// Nest starts the path of each span traced since m with name.
func (r *Reader) Nest(m Mark, name string) {
	spans := r.since(m)
	for i := range spans {
		spans[i].Path = prefixed(name, ".", spans[i].Path)
	}
}

func (r *Reader) since(m Mark) []Span {
	if r.trace == nil {
		return nil
	}
	return r.trace.Spans[m.spans:]
}

func prefixed(name, separator, rest string) string {
	if rest == "" {
		return name
	}
	return name + separator + rest
}

// Describe sets the text of the span last traced.
func (r *Reader) Describe(text string) {
	if r.hasSpan() {
		r.trace.Spans[len(r.trace.Spans)-1].Text = text
	}
}

// Classify sets the kind of the span last traced.
func (r *Reader) Classify(kind SpanKind) {
	if r.hasSpan() {
		r.trace.Spans[len(r.trace.Spans)-1].Kind = kind
	}
}

func (r *Reader) hasSpan() bool { return r.trace != nil && r.err == nil && len(r.trace.Spans) > 0 }
