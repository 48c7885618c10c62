package systems

import "math"

// Vec is a position, with its axes in the order given to Locate. Z is 0 in two dimensions.
type Vec struct{ X, Y, Z float32 }

func (a Vec) minus(b Vec) Vec   { return Vec{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }
func (a Vec) dot(b Vec) float32 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }
func (a Vec) isFinite() bool    { return (a.X-a.X)+(a.Y-a.Y)+(a.Z-a.Z) == 0 }
func sqrt(x float32) float32    { return float32(math.Sqrt(float64(x))) }

// segment works in float64, in which a ray may be as long as a float32 allows.
type segment struct {
	from, way [3]float64
	// perLength is one over the squared length, or 0 for a point.
	perLength float64
}

func newSegment(from, to Vec) segment {
	s := segment{from: [3]float64{float64(from.X), float64(from.Y), float64(from.Z)}}
	s.way[0], s.way[1], s.way[2] = s.offset(to)
	if length := s.way[0]*s.way[0] + s.way[1]*s.way[1] + s.way[2]*s.way[2]; length > 0 {
		s.perLength = 1 / length
	}
	return s
}

func (s *segment) offset(p Vec) (x, y, z float64) {
	return float64(p.X) - s.from[0], float64(p.Y) - s.from[1], float64(p.Z) - s.from[2]
}

// share returns how far along the segment's line p lies: 0 at its start, and 1 at its end.
func (s *segment) share(p Vec) float64 {
	x, y, z := s.offset(p)
	return (x*s.way[0] + y*s.way[1] + z*s.way[2]) * s.perLength
}

func (s *segment) passes(p Vec, radius float32) bool {
	x, y, z := s.offset(p)
	share := min(1, max(0, s.share(p)))
	x, y, z = x-s.way[0]*share, y-s.way[1]*share, z-s.way[2]*share
	return x*x+y*y+z*z <= float64(radius)*float64(radius)
}
