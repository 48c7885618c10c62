package replication

import (
	"iter"
	"slices"

	"github.com/sightline-engine/sightline/internal/bitio"
)

// A client tells the server which fields it mispredicts, for the inspector. It sends a field's running count in a few
// packets after each change, so loss and duplication do not alter the total. The server only adds the counts up.
//
// A field's number is its place among the fields of all components, from 1. Number 0 stands for an entity or component
// that should or should not have been there.
const (
	maxReportsPerPacket = 4
	reportRepeats       = 8
)

// mispredictionReports is the client's side.
type mispredictionReports struct {
	counts []uint8 // by number; they wrap round
	// due lists the fields still to be sent, those that have waited longest first.
	due []dueReport
}

type dueReport struct{ number, repeats int }

// numberedFields yields each field with its component, from number 1 on.
func (s *Schema) numberedFields() iter.Seq2[*Component, *Field] {
	return func(yield func(*Component, *Field) bool) {
		for _, c := range s.Components {
			for _, f := range c.Fields {
				if !yield(c, f) {
					return
				}
			}
		}
	}
}

func (s *Schema) fieldNumbers() int {
	n := 1
	for _, c := range s.Components {
		n += len(c.Fields)
	}
	return n
}

// Mispredicted counts a misprediction, to be reported with the next packets.
func (rep *Replica) Mispredicted(component, field string) {
	number, next := 0, 1
	for c, f := range rep.schema.numberedFields() {
		if c.Name == component && f.Name == field {
			number = next
		}
		next++
	}
	m := &rep.reports
	if m.counts == nil {
		m.counts = make([]uint8, next)
	}
	m.counts[number]++
	if i := slices.IndexFunc(m.due, func(d dueReport) bool { return d.number == number }); i >= 0 {
		m.due[i].repeats = reportRepeats
	} else {
		m.due = append(m.due, dueReport{number, reportRepeats})
	}
}

func (m *mispredictionReports) write(w *bitio.Writer) {
	for range min(len(m.due), maxReportsPerPacket) {
		d := m.due[0]
		w.Bit(true)
		w.Golomb(uint32(d.number), 3)
		w.Put(uint64(m.counts[d.number]), 8)
		if m.due = slices.Delete(m.due, 0, 1); d.repeats > 1 {
			m.due = append(m.due, dueReport{d.number, d.repeats - 1})
		}
	}
	w.Bit(false)
}

func (l *Link) readMispredictions() {
	r, s := &l.state.r, l.state
	for n := 0; r.Bit(); n++ {
		if l.reported == nil {
			l.reported = make([]uint8, s.schema.fieldNumbers())
		}
		number, count := r.Golomb(3), uint8(r.Get(8))
		if n == maxReportsPerPacket || uint64(number) >= uint64(len(l.reported)) || r.Failed() {
			r.Fail()
			return
		}
		if s.mispredicted == nil {
			s.mispredicted = make([]uint64, len(l.reported))
		}
		s.mispredicted[number] += uint64(count - l.reported[number])
		l.reported[number] = count
	}
}

// Mispredictions returns how many mispredictions clients have reported, by "Component.Field". Those of an entity's or a
// component's presence are under the empty name.
func (s *State) Mispredictions() map[string]uint64 {
	byName := map[string]uint64{}
	counts := s.mispredicted
	if counts == nil {
		return byName
	}
	if counts[0] > 0 {
		byName[""] = counts[0]
	}
	for c, f := range s.schema.numberedFields() {
		if counts = counts[1:]; counts[0] > 0 {
			byName[c.Path(f)] = counts[0]
		}
	}
	return byName
}
