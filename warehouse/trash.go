package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const (
	// No table or database can have this name, and engines skip names with a dot.
	trashName = ".metastored-trash"
	trashMode = 0o700
)

func inTrash(p string) bool {
	return strings.HasSuffix(p, "/"+trashName) || strings.Contains(p, "/"+trashName+"/")
}

// TrashDir returns a private directory that location can be renamed into, and makes
// it if need be. It is in the warehouse root if that is on the same mount and in the
// same encryption zone, and otherwise as far above location as the server can write.
func (w *Warehouse) TrashDir(ctx context.Context, location string) (string, error) {
	dirs, err := w.TrashFinder().DirEach(ctx, []string{location})
	return dirs[0], err
}

// TrashFinder finds the trash for the files of one change, and asks each question once.
type TrashFinder struct {
	w                       *Warehouse
	byParent, volumes, made memo[string]
}

// TrashFinder returns a finder that has seen nothing yet.
func (w *Warehouse) TrashFinder() *TrashFinder { return &TrashFinder{w: w} }

// DirEach is TrashDir for many locations at once.
func (f *TrashFinder) DirEach(ctx context.Context, locations []string) ([]string, error) {
	dirs := make([]string, len(locations))
	ctx = ActAs(ctx, nil) // the trash is the server's own
	return dirs, f.w.each(ctx, locations, func(i int) (err error) {
		dirs[i], err = f.byParent.do(Parent(locations[i]), func() (string, error) { return f.find(ctx, locations[i]) })
		return err
	})
}

// SameVolume reports whether a rename can take a file from one directory to another.
func (w *Warehouse) SameVolume(ctx context.Context, fromDir, toDir string) (bool, error) {
	var volumes [2]string
	for i, dir := range []string{fromDir, toDir} {
		t, err := w.route(ctx, dir)
		if err != nil {
			return false, err
		}
		if t.scheme == schemeLocal {
			t = t.at(followLinks(t.path))
		}
		volume, err := t.fs.Volume(ctx, t.path)
		if err != nil {
			return false, t.fail("find the volume of", err)
		}
		volumes[i] = w.filesystemKey(t.uri) + volume
	}
	return volumes[0] == volumes[1], nil
}

func (f *TrashFinder) find(ctx context.Context, location string) (string, error) {
	t, err := f.w.route(ctx, location)
	if err != nil {
		return "", err
	}
	homes, err := f.homes(ctx, t)
	if err != nil {
		return "", t.fail("find the trash for", err)
	}
	err = ErrBadLocation
	for _, home := range homes {
		trash := home.at(path.Join(home.path, trashName))
		dir := trash.String()
		if _, err = f.w.resolve(dir); err != nil {
			continue
		}
		if _, err = f.made.do(dir, func() (string, error) { return dir, trash.fail("mkdir", makePrivate(ctx, trash)) }); err == nil {
			return dir, nil
		}
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrNotDir) {
			return "", err
		}
	}
	// Not wrapped, as it must not read as "location is missing".
	return "", fmt.Errorf("no trash directory can be made for %s: %s", location, err.Error())
}

// homes lists the directories that could hold the trash for t, best first.
func (f *TrashFinder) homes(ctx context.Context, t target) ([]target, error) {
	dir := path.Dir(t.path)
	if t.scheme == schemeLocal {
		dir = followLinks(dir)
	}
	volume, err := f.volume(ctx, t.at(dir))
	if err != nil {
		return nil, err
	}
	homes := []target{t.at(dir)}
	for dir != volume && dir != "/" {
		dir = path.Dir(dir)
		homes = append(homes, t.at(dir))
	}
	// A trash on S3 cannot be made private. One above the file shows it only to those who may read all that is around it.
	if root := (target{f.w.root, t.fs}); f.w.filesystemKey(t.uri) == f.w.filesystemKey(root.uri) && (!t.onS3() || Within(t.path, root.path)) {
		rootVolume, err := f.volume(ctx, root)
		if err != nil {
			return nil, err
		}
		if rootVolume == volume {
			homes = append(homes, root)
		}
	}
	slices.Reverse(homes)
	return homes, nil
}

func (f *TrashFinder) volume(ctx context.Context, dir target) (string, error) {
	return f.volumes.do(dir.String(), func() (string, error) { return dir.fs.Volume(ctx, dir.path) })
}

// makePrivate makes a directory that only the server can enter, or makes it so
// again after a recursive chown or chmod of the warehouse.
func makePrivate(ctx context.Context, t target) error {
	info, err := t.fs.Stat(ctx, t.path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = t.fs.Mkdir(ctx, t.path, trashMode); !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err = t.fs.Stat(ctx, t.path)
	}
	if err != nil {
		return err
	}
	if !info.IsDir || info.IsLink {
		return ErrNotDir
	}
	if info.Owner == t.fs.User() && info.Mode.Perm() == trashMode {
		return nil
	}
	// Whoever can write beside it could put a link in its place.
	if held, err := t.fs.Hold(ctx, t.path); err == nil {
		defer held.Release()
		if t.path = held.Path; held.ID != info.ID || !held.IsDir {
			return ErrNotDir
		}
	} else if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if info.Owner != t.fs.User() {
		if err := t.fs.Chown(ctx, t.path, t.fs.User(), ""); err != nil {
			return err
		}
	}
	if info.Mode.Perm() != trashMode {
		return t.fs.Chmod(ctx, t.path, trashMode)
	}
	return nil
}
