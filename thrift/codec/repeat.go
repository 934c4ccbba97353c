package codec

import (
	"bytes"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// repeated is the last value of one type that ReadRepeated decoded.
type repeated struct {
	encoded []byte
	value   any
}

// ReadRepeated calls read, which decodes a list or a struct. If in is a Buffer with ShareRepeats, and its next bytes are those of
// the last value of that type, the two share their memory instead.
func ReadRepeated[T any](in thrift.TProtocol, into *T, read func() error) error {
	b, ok := in.(*Buffer)
	if !ok || !b.ShareRepeats {
		return read()
	}
	at := slices.IndexFunc(b.last, func(r repeated) bool {
		_, ok := r.value.(T)
		return ok
	})
	if at >= 0 && bytes.HasPrefix(b.data[b.offset:], b.last[at].encoded) {
		b.offset += len(b.last[at].encoded)
		*into = b.last[at].value.(T)
		return nil
	}
	start := b.offset
	if err := read(); err != nil {
		return err
	}
	if last := (repeated{b.data[start:b.offset], *into}); at >= 0 {
		b.last[at] = last
	} else {
		b.last = append(b.last, last)
	}
	return nil
}
