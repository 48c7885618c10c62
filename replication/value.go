package replication

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"unsafe"
)

var errMalformedValue = errors.New("a value is malformed")

// Append appends the bytes of the value at p, which has layout l. Equal values give equal bytes.
func (c *Coder) Append(dst []byte, l *Layout, p unsafe.Pointer) []byte {
	for _, f := range l.Fields {
		if f.Kind == KindValue {
			start := len(dst)
			dst = c.AppendValue(dst, f, p)
			var length [binary.MaxVarintLen64]byte
			dst = slices.Insert(dst, start, length[:binary.PutUvarint(length[:], uint64(len(dst)-start))]...)
			continue
		}
		var cells [4]uint32
		c.load(f, []Row{{Value: p}}, cells[:])
		for i, cell := range f.cells {
			if cell.small {
				dst = binary.AppendUvarint(dst, uint64(cell.fold(cells[i])))
			} else {
				dst = binary.LittleEndian.AppendUint32(dst, cells[i])[:len(dst)+cell.bytes()]
			}
		}
	}
	return dst
}

func (c cell) bytes() int { return int(c.width+7) / 8 }

// Decode is the reverse of Append.
func (c *Coder) Decode(src []byte, l *Layout, p unsafe.Pointer) error {
	if rest, ok := c.decode(src, l, p); !ok || len(rest) > 0 {
		return errMalformedValue
	}
	return nil
}

func (c *Coder) decode(src []byte, l *Layout, p unsafe.Pointer) (rest []byte, ok bool) {
	for _, f := range l.Fields {
		if f.Kind == KindValue {
			length, n := binary.Uvarint(src)
			if n <= 0 || length > uint64(len(src)-n) || int(length) < f.leastValue() || c.DecodeValue(src[n:][:length], f, p) != nil {
				return nil, false
			}
			src = src[n+int(length):]
			continue
		}
		var cells [4]uint32
		for i, cell := range f.cells {
			n := cell.bytes()
			if cell.small {
				var v uint64
				v, n = binary.Uvarint(src)
				cells[i] = cell.unfold(uint32(v)) & cell.mask()
			} else {
				var word [4]byte
				copy(word[:n], src)
				cells[i] = binary.LittleEndian.Uint32(word[:]) & cell.mask()
			}
			if n <= 0 || n > len(src) {
				return nil, false
			}
			src = src[n:]
		}
		c.store(f, []Row{{Value: p}}, cells[:])
	}
	return src, true
}

// leastValue returns the fewest bytes that AppendValue gives. Only an array cannot be empty.
func (f *Field) leastValue() int {
	if f.Type == nil || f.Type.Kind() != reflect.Array {
		return 0
	}
	return f.Type.Len() * f.Elem.leastBytes()
}

// leastBytes returns a lower bound on what Append gives.
func (l *Layout) leastBytes() (n int) {
	if l == nil {
		return 0
	}
	for _, f := range l.Fields {
		n += max(1, len(f.cells)) + f.leastValue()
	}
	return n
}

// maxExpansion is how many bytes of the server's memory one byte of a request's entries may decode to.
const maxExpansion = 256

// expandingEntries returns the layout of a collection's entries, at any depth, that would exceed maxExpansion, or nil.
func (l *Layout) expandingEntries() *Layout {
	for _, f := range l.Fields {
		for _, part := range []*Layout{f.Key, f.Elem} {
			if part == nil {
				continue
			}
			if int(part.Type.Size()) > maxExpansion*(f.Key.leastBytes()+f.Elem.leastBytes()) {
				return part
			}
			if inner := part.expandingEntries(); inner != nil {
				return inner
			}
		}
	}
	return nil
}

// isVerbatim reports whether a list's elements are numbers that are sent just as they lie in memory.
func (f *Field) isVerbatim() bool {
	if f.Key != nil || f.Elem == nil || len(f.Elem.Fields) != 1 {
		return false
	}
	e := f.Elem.Fields[0]
	return (e.Kind == KindInt || e.Kind == KindUint || e.Kind == KindFloat) && uintptr(e.Size) == f.Elem.Type.Size()
}

// elements returns the first element of a slice or array field, and how many there are.
func (f *Field) elements(p unsafe.Pointer) (unsafe.Pointer, int) {
	if p = unsafe.Add(p, f.Offset); f.Type.Kind() == reflect.Array {
		return p, f.Type.Len()
	}
	header := *(*[]byte)(p)
	return unsafe.Pointer(unsafe.SliceData(header)), len(header)
}

// View returns the bytes of the KindValue field f of the value at p. Where it can it returns the value's own memory,
// and otherwise it uses *scratch, so the caller must neither keep nor change them.
func (c *Coder) View(scratch *[]byte, f *Field, p unsafe.Pointer) []byte {
	if f.Elem == nil {
		s := *(*string)(unsafe.Add(p, f.Offset))
		return bytesOf(s)
	}
	if f.isVerbatim() {
		first, n := f.elements(p)
		return unsafe.Slice((*byte)(first), n*int(f.Elem.Type.Size()))
	}
	*scratch = c.AppendValue((*scratch)[:0], f, p)
	return *scratch
}

// bytesOf returns the memory of s, which must not be written.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// AppendValue appends the bytes of the KindValue field f of the value at p. A collection is its entries end to end, with
// no count, so that a change to one entry leaves the bytes of the others as they were.
func (c *Coder) AppendValue(dst []byte, f *Field, p unsafe.Pointer) []byte {
	switch {
	case f.Elem == nil || f.isVerbatim():
		return append(dst, c.View(nil, f, p)...)
	case f.Key != nil:
		return c.appendMap(dst, f, reflect.NewAt(f.Type, unsafe.Add(p, f.Offset)).Elem())
	}
	first, n := f.elements(p)
	for i := range n {
		dst = c.Append(dst, f.Elem, unsafe.Add(first, uintptr(i)*f.Elem.Type.Size()))
	}
	return dst
}

type mapScratch struct {
	key, elem      reflect.Value
	iter           reflect.MapIter
	bytes          []byte
	entries, spare []mapEntry
}

func (c *Coder) appendMap(dst []byte, f *Field, m reflect.Value) []byte {
	s := c.maps[f]
	if s == nil {
		s = &mapScratch{key: reflect.New(f.Key.Type).Elem(), elem: reflect.New(f.Elem.Type).Elem()}
		if c.maps == nil {
			c.maps = map[*Field]*mapScratch{}
		}
		c.maps[f] = s
	}
	s.bytes, s.entries = s.bytes[:0], s.entries[:0]
	key, elem := s.key.Addr().UnsafePointer(), s.elem.Addr().UnsafePointer()
	for s.iter.Reset(m); s.iter.Next(); {
		s.key.SetIterKey(&s.iter)
		s.elem.SetIterValue(&s.iter)
		start := len(s.bytes)
		s.bytes = c.Append(c.Append(s.bytes, f.Key, key), f.Elem, elem)
		s.entries = append(s.entries, newMapEntry(s.bytes, start))
	}
	s.spare = reused(s.spare, len(s.entries))
	sortEntries(s.bytes, s.entries, s.spare, 0)
	for _, entry := range s.entries {
		dst = append(dst, s.bytes[entry.start:entry.end]...)
	}
	return dst
}

// DecodeValue is the reverse of AppendValue. It makes a new slice or map, nil if empty, and leaves the old one alone.
func (c *Coder) DecodeValue(src []byte, f *Field, p unsafe.Pointer) error {
	v := reflect.NewAt(f.Type, unsafe.Add(p, f.Offset)).Elem()
	if f.Elem == nil {
		v.SetString(string(src))
		return nil
	}
	if f.Key != nil {
		return c.decodeMap(src, f, v)
	}
	v.SetZero()
	size := int(f.Elem.Type.Size())
	if f.isVerbatim() {
		if len(src)%size != 0 || !resize(v, len(src)/size) {
			return errMalformedValue
		}
		first, n := f.elements(p)
		copy(c.View(nil, f, p), src)
		for i := 0; c.Finite && i < n; i++ {
			var cells [2]uint32
			c.LoadOne(f.Elem.Fields, unsafe.Add(first, i*size), cells[:])
			c.StoreOne(f.Elem.Fields, unsafe.Add(first, i*size), cells[:])
		}
		return nil
	}
	var ok bool
	for i := 0; len(src) > 0; i++ {
		if !resize(v, i+1) {
			return errMalformedValue
		}
		first, _ := f.elements(p)
		if src, ok = c.decode(src, f.Elem, unsafe.Add(first, i*size)); !ok {
			return errMalformedValue
		}
	}
	return nil
}

// resize makes sure that a slice or array has n elements, and reports whether it can.
func resize(v reflect.Value, n int) bool {
	if v.Kind() == reflect.Slice {
		v.Grow(n - v.Len())
		v.SetLen(n)
	}
	return n <= v.Len()
}

func (c *Coder) decodeMap(src []byte, f *Field, m reflect.Value) error {
	// A new version is mostly about as long as the old one, and has at least a byte for each entry.
	size := min(m.Len(), len(src))
	if m.SetZero(); len(src) == 0 {
		return nil
	}
	m.Set(reflect.MakeMapWithSize(f.Type, size))
	key, elem := reflect.New(f.Key.Type), reflect.New(f.Elem.Type)
	var ok bool
	for len(src) > 0 {
		if src, ok = c.decode(src, f.Key, key.UnsafePointer()); ok {
			src, ok = c.decode(src, f.Elem, elem.UnsafePointer())
		}
		if !ok {
			return errMalformedValue
		}
		m.SetMapIndex(key.Elem(), elem.Elem())
	}
	return nil
}
