package normalize

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// maxZstdWindow is what the zstd command accepts without being asked.
	maxZstdWindow = 128 << 20
	// Logs shrink to a tenth or a fiftieth. One record may shrink to nothing, so the ratio counts only past two.
	maxRatio, anyRatioBytes = 500, 2 * MaxRecordBytes
)

// errDamagedArchive is a fault in the compressed bytes, as opposed to in their
// delivery. Trying again would not help, so Read makes a reject of it.
var errDamagedArchive = errors.New("the compressed data is cut short or damaged")

// ErrBomb is the answer to a few bytes that unpack to a great many.
var ErrBomb = &InputError{
	Cause:  "the compressed data grows over 500 times, to over 128 MB, so the rest was not read",
	Remedy: "if it really holds logs, unpack it first",
}

// Decompress unpacks r if it starts as gzip or zstd does, and passes it on
// unchanged otherwise. It reads nothing until it is read from, so a fault in the
// data shows there. Close does not close r.
func Decompress(r io.Reader) (io.ReadCloser, error) {
	if r == nil {
		return nil, errors.New("decompress: no reader")
	}
	return &decompressor{source: replay{from: r}}, nil
}

type decompressor struct {
	source replay
	// plain is set once the format is known.
	plain io.Reader
	zstd  *zstd.Decoder
	given int64
}

func (d *decompressor) Read(p []byte) (int, error) {
	source := &d.source
	for d.plain == nil && len(p) > 0 {
		n, err := source.from.Read(p)
		if len(source.head) == 0 && n > 0 && p[0] != gzipMagic[0] && p[0] != zstdMagic[0] {
			d.plain = source
			return n, err
		}
		source.head, source.taken = append(source.head, p[:n]...), source.taken+int64(n)
		if errors.Is(err, ErrIdle) {
			return 0, err
		}
		source.end = err
		d.choose()
	}
	if d.plain == nil {
		return 0, nil
	}
	n, err := d.plain.Read(p)
	if d.given += int64(n); d.given > anyRatioBytes && d.given > maxRatio*source.taken {
		return 0, ErrBomb
	}
	if source.patient && err != nil && !errors.Is(err, io.EOF) {
		if source.end != nil && !errors.Is(source.end, io.EOF) {
			return n, source.end
		}
		err = fmt.Errorf("%w (%w)", errDamagedArchive, err)
	}
	return n, err
}

// choose sets plain, unless the bytes so far could still become either format.
func (d *decompressor) choose() {
	var err error
	switch source := &d.source; {
	case hasPrefix(source.head, gzipMagic):
		source.patient = true
		d.plain, err = gzip.NewReader(source)
	case hasPrefix(source.head, zstdMagic):
		source.patient = true
		d.zstd, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		d.plain = d.zstd
	case source.end != nil || !bytes.HasPrefix([]byte(gzipMagic), source.head) && !bytes.HasPrefix([]byte(zstdMagic), source.head):
		d.plain = source
	}
	if err != nil {
		d.plain = &replay{end: err}
	}
}

func (d *decompressor) Close() error {
	if d.zstd != nil {
		d.zstd.Close()
	}
	return nil
}

// replay gives the bytes that were read to tell the format, and then the rest.
type replay struct {
	head  []byte
	from  io.Reader
	end   error
	taken int64
	// patient hides ErrIdle, which a decompressor would take for the end.
	patient bool
}

func (r *replay) Read(p []byte) (int, error) {
	if len(r.head) > 0 {
		n := copy(p, r.head)
		r.head = r.head[n:]
		return n, nil
	}
	for r.end == nil {
		n, err := r.from.Read(p)
		r.taken += int64(n)
		if !errors.Is(err, ErrIdle) {
			r.end = err
		} else if r.patient {
			continue
		}
		return n, err
	}
	return 0, r.end
}
