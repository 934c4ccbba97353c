package warehouse

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/metastored/metastored/internal/fault"
)

const (
	schemeLocal = "file"
	schemeHDFS  = "hdfs"
	schemeS3    = "s3"

	// maxLocation is the longest path that HDFS takes.
	maxLocation = 8000
)

// uri is a location cut into its parts. The path is as it was written.
type uri struct {
	scheme, authority, path string
}

// parse cuts a location as Hadoop's Path does, except that a colon ends a
// scheme only if a slash follows: "at=12:30" is a relative path.
func parse(location string) uri {
	var u uri
	if scheme, rest, ok := strings.Cut(location, ":"); ok && isScheme(scheme) && strings.HasPrefix(rest, "/") {
		u.scheme, location = strings.ToLower(scheme), rest
	}
	if rest, ok := strings.CutPrefix(location, "//"); ok {
		end := strings.IndexByte(rest, '/')
		if end < 0 {
			return uri{u.scheme, rest, "/"}
		}
		u.authority, location = rest[:end], rest[end:]
	}
	u.path = location
	return u
}

func isScheme(s string) bool {
	for i, c := range s {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || !strings.ContainsRune("0123456789+-.", c)) {
			return false
		}
	}
	return s != ""
}

func (u uri) String() string {
	switch {
	case u.scheme == "":
		return u.path
	case u.authority == "":
		return u.scheme + ":" + u.path
	default:
		return u.scheme + "://" + u.authority + u.path
	}
}

// at returns the location of another path on the same filesystem.
func (u uri) at(path string) uri {
	u.path = path
	return u
}

// Join appends path elements to a location. It does not look at them: text that
// a client sent goes through Qualify.
func Join(location string, elems ...string) string {
	for _, elem := range elems {
		location = strings.TrimSuffix(location, "/") + "/" + elem
	}
	return location
}

// Parent returns the directory that holds location. A root is its own parent.
func Parent(location string) string {
	u := parse(location)
	prefix, ok := strings.CutSuffix(location, u.path)
	switch clean := path.Clean(u.path); {
	case !ok:
		return location
	case clean == u.path && path.IsAbs(clean): // as nearly all are, which spares a copy
		return location[:len(prefix)+max(1, strings.LastIndexByte(clean, '/'))]
	default:
		return prefix + path.Dir(clean)
	}
}

// Base returns the last element of location.
func Base(location string) string {
	return path.Base(path.Clean(parse(location).path))
}

// IsRoot reports whether location is the root of its filesystem.
func IsRoot(location string) bool {
	return path.Clean(parse(location).path) == "/"
}

// Qualify checks a location that a client sent and returns the spelling to store.
// A full one comes back as sent, less trailing slashes. An absolute path lands on
// the warehouse's filesystem. A relative one lands in base, and may not leave it.
// It contacts no NameNode. Every error wraps ErrBadLocation.
func (w *Warehouse) Qualify(location, base string) (string, error) {
	if err := checkText(location); err != nil {
		return "", err
	}
	u := parse(location)
	var qualified string
	switch {
	case u.scheme != "" && (u.authority != "" || u.scheme != schemeHDFS):
		slashes := len(u.path) - max(1, len(strings.TrimRight(u.path, "/")))
		qualified = location[:len(location)-slashes]
	case path.IsAbs(u.path):
		qualified = w.complete(u).String()
	case isScheme(location[:max(0, strings.IndexByte(location, ':'))]):
		return "", badLocation(location, "a slash must follow the scheme")
	case base == "":
		return "", badLocation(location, "it must be absolute")
	default:
		switch relative := path.Clean(u.path); {
		case relative == ".":
			qualified = base
		case relative == ".." || strings.HasPrefix(relative, "../"):
			return "", badLocation(location, "it climbs out of "+base)
		default:
			qualified = Join(base, relative)
		}
	}
	u, err := w.resolve(qualified)
	if err != nil {
		return "", err
	}
	if inTrash(u.path) {
		return "", badLocation(location, "it lies in the trash")
	}
	return qualified, nil
}

func checkText(location string) error {
	switch {
	case location == "":
		return badLocation(location, "it is empty")
	case len(location) > maxLocation:
		return badLocation(location[:80]+"...", fmt.Sprintf("it is longer than %d bytes", maxLocation))
	case strings.ContainsRune(location, 0) || !utf8.ValidString(location):
		return badLocation(location, "it holds a zero byte or is not UTF-8")
	}
	return nil
}

// complete cleans the path and fills in the filesystem that u leaves out.
func (w *Warehouse) complete(u uri) uri {
	u.path = path.Clean(u.path)
	return w.onFilesystem(u)
}

func (w *Warehouse) onFilesystem(u uri) uri {
	if u.scheme == "" {
		u.scheme = w.root.scheme
	}
	if u.authority == "" && u.scheme == w.root.scheme {
		u.authority = w.root.authority
	}
	if u.authority == "" && u.scheme == schemeHDFS {
		u.authority = w.hadoop.defaultAuthority
	}
	return u
}

// resolve completes an absolute location and checks that it may be touched.
func (w *Warehouse) resolve(location string) (uri, error) {
	u := w.complete(parse(location))
	if !path.IsAbs(u.path) {
		return u, badLocation(location, "it must be absolute")
	}
	switch u.scheme {
	case schemeLocal:
		if u.authority != "" && !strings.EqualFold(u.authority, "localhost") {
			return u, badLocation(location, "a local path has no host: write file:/"+u.authority+strings.TrimSuffix(u.path, "/"))
		}
		if !w.allowsLocal(u) {
			return u, badLocation(location, "local paths must lie in the warehouse or under an --allow-path")
		}
	case schemeHDFS:
		if u.authority == "" {
			return u, badLocation(location, "it names no NameNode, and fs.defaultFS is not HDFS")
		}
		// These are second names for other paths, which keys would not see through.
		if Within(u.path, "/.reserved") {
			return u, badLocation(location, "/.reserved is not a real directory")
		}
	}
	return u, nil
}

func badLocation(location, why string) error {
	return fault.Refused.Errorf("%w %q: %s", ErrBadLocation, location, why)
}
