package endpoint

import "sync"

// Queue is a bounded queue of byte strings, each with a tag. It is safe for
// concurrent use, and allocates only while it grows.
type Queue[Tag comparable] struct {
	// Limit is the most that may wait. Set it before use.
	Limit int

	mu      sync.Mutex
	filling queued[Tag]

	drainMu  sync.Mutex
	draining queued[Tag]

	// A tick's worth usually fits these. Between ticks all falls out of the cache,
	// and memory that lies together comes back together.
	started      int
	firstBytes   [2][128]byte
	firstEntries [2][2]entry[Tag]
}

type queued[Tag any] struct {
	bytes   []byte
	entries []entry[Tag]
	pushes  int
}

type entry[Tag any] struct {
	tag        Tag
	start, end int
}

// Push adds a copy of data, or drops it if the queue is full.
func (q *Queue[Tag]) Push(tag Tag, data []byte) { q.Join(tag, data, -1) }

// Join is Push, but makes data the end of the newest entry if that has the same
// tag and the two are at most size bytes long. It returns how many have been
// pushed since the last Drain.
func (q *Queue[Tag]) Join(tag Tag, data []byte, size int) (waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f := &q.filling
	if f.bytes == nil {
		f.bytes, f.entries = q.firstBytes[q.started][:0], q.firstEntries[q.started][:0]
		q.started++
	}
	if f.pushes >= q.Limit {
		return f.pushes
	}
	start, last := len(f.bytes), len(f.entries)-1
	f.bytes, f.pushes = append(f.bytes, data...), f.pushes+1
	if last >= 0 && f.entries[last].tag == tag && len(f.bytes)-f.entries[last].start <= size {
		f.entries[last].end = len(f.bytes)
	} else {
		f.entries = append(f.entries, entry[Tag]{tag, start, len(f.bytes)})
	}
	return f.pushes
}

// Drain calls fn with everything queued so far, oldest first. The data is
// valid until fn returns. Push never waits for fn.
func (q *Queue[Tag]) Drain(fn func(tag Tag, data []byte)) {
	q.drainMu.Lock()
	defer q.drainMu.Unlock()

	q.mu.Lock()
	q.draining, q.filling = q.filling, queued[Tag]{bytes: q.draining.bytes[:0], entries: q.draining.entries[:0]}
	q.mu.Unlock()

	for _, e := range q.draining.entries {
		fn(e.tag, q.draining.bytes[e.start:e.end:e.end])
	}
}
