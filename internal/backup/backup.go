// Package backup saves a cluster's objects in files before a step deletes or rewrites them, and makes them again.
//
// A step's backup is a folder of takes. A take is never changed once it is there, so a later pass can only add to what
// an earlier one saved.
package backup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/reach"
	"stile.dev/stile/internal/secret"
)

// A Selection says what to save. What does not exist is left out.
type Selection struct {
	Objects []component.Ref `json:"objects,omitempty"`
	// CRDs names those that are saved with all their objects.
	CRDs []string `json:"crds,omitempty"`
}

// A Backup is on disk, and has been read back.
type Backup struct {
	Folder string
	// Objects counts those that it holds.
	Objects int
	// Added counts those of them that it held no copy of before this call.
	Added int
}

// ErrNoFolder says that a run has nowhere to put backups.
var ErrNoFolder = errors.New("there is no folder for backups: pass --backup-dir")

// Waiting is the outcome of a step that goes no further, since Take or TakeLatest has failed.
func Waiting(err error) act.Outcome {
	return act.Waiting("waiting for a backup: %s", secret.Censor{}.Clean(err.Error()))
}

// Take saves the selected objects as they are before a job changes them. If this machine has the job's backup of that
// selection already, it only reads that back, so it can be called at every pass. It stores no checkpoint.
func Take(ctx context.Context, job *act.Job, selection Selection) (Backup, error) {
	return save(ctx, job, selection, false)
}

// TakeLatest is Take for objects that are about to be deleted: it adds those that have come or changed since.
func TakeLatest(ctx context.Context, job *act.Job, selection Selection) (Backup, error) {
	return save(ctx, job, selection, true)
}

func save(ctx context.Context, job *act.Job, selection Selection, latest bool) (Backup, error) {
	folder, err := folderOf(job, job.Plan.Name, job.Plan.UID, job.Step.ID, job.Part)
	if err != nil {
		return Backup{}, err
	}
	takes, _, err := readTakes(folder)
	if err != nil {
		return Backup{}, err
	}
	backup := Backup{Folder: folder}
	for _, t := range takes {
		backup.Objects += t.Added
	}
	digest := selection.digest()
	known := slices.ContainsFunc(takes, func(t take) bool { return t.Selection == digest })
	if known && !latest {
		return backup, nil
	}
	held, err := holdingsOf(takes)
	if err != nil {
		return Backup{}, err
	}
	cluster, err := reach.Connect(job.Config)
	if err != nil {
		return Backup{}, err
	}
	w, err := newWriter(folder)
	if err != nil {
		return Backup{}, err
	}
	defer w.discard()
	entry := newIndex(job, digest)
	entry.Late = len(takes) == 0 && job.Checkpoint.Fix != nil && job.Checkpoint.Fix.Backup != "" &&
		job.Checkpoint.Fix.Part == job.Part
	err = selection.each(ctx, cluster, func(body map[string]any) error {
		object, from := split(body)
		some, current := held.has(from)
		if current || some && !latest {
			return nil
		}
		if !some {
			entry.Added++
		}
		if w.count()%progressEvery == progressEvery-1 && job.Journal != nil {
			job.Journal.Say(fmt.Sprintf("backing up: %d objects so far", w.count()+1))
		}
		return w.add(object, from)
	})
	if err == nil && (!known || w.count() > 0) {
		err = w.commit(entry)
	}
	if err != nil {
		return Backup{}, err
	}
	backup.Objects, backup.Added = backup.Objects+entry.Added, entry.Added
	return backup, nil
}

const progressEvery = 2000

func (s Selection) digest() string {
	text, _ := json.Marshal(s) // it holds only strings
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// each visits the selected objects once each, and holds one at a time.
func (s Selection) each(ctx context.Context, cluster *reach.Cluster, visit func(map[string]any) error) error {
	var listed []component.Key
	names := slices.Compact(slices.Sorted(slices.Values(s.CRDs)))
	for _, name := range names {
		found, err := cluster.FindCRD(ctx, name)
		if found != nil {
			definition := found.CRD()
			listed = append(listed, component.Key{Group: definition.Names.Group, Kind: definition.Names.Kind})
			if err = visit(found.Object); err == nil && reach.Established(definition) {
				var resource kube.Resource
				if resource, err = reach.Instances(definition); err == nil {
					err = cluster.Each(ctx, kube.Query{Resource: resource}, visit)
				}
			}
		}
		if err != nil {
			return fmt.Errorf("saving %s: %w", name, err)
		}
	}
	seen := map[component.Key]bool{}
	for _, ref := range s.Objects {
		if seen[ref.Key()] || ref.IsCRD() && slices.Contains(names, ref.Name) ||
			slices.Contains(listed, component.Key{Group: ref.Group(), Kind: ref.Kind}) {
			continue
		}
		seen[ref.Key()] = true
		found, err := cluster.Find(ctx, ref)
		if found != nil {
			err = visit(found.Object)
		}
		if err != nil {
			return fmt.Errorf("saving %s: %w", ref, err)
		}
	}
	return nil
}
