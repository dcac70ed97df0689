package backup

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/act"
)

// longestName leaves room, in a file name of 255 bytes, for a hash and a plan's UID.
const longestName = 150

// folderOf returns CLUSTER/PLAN@UID/STEP, with PART below it if there is one.
func folderOf(job *act.Job, plan string, uid types.UID, step, part string) (string, error) {
	folder, err := clusterFolder(job)
	if err != nil {
		return "", err
	}
	folder = filepath.Join(folder, planPrefix(plan)+fileName(fmt.Sprintf("%.8s", uid)), fileName(step))
	if part != "" {
		folder = filepath.Join(folder, fileName(part))
	}
	return folder, nil
}

func clusterFolder(job *act.Job) (string, error) {
	if job.BackupDir == "" {
		return "", ErrNoFolder
	}
	return filepath.Abs(filepath.Join(job.BackupDir, fileName(job.Plan.Spec.Cluster)))
}

func planPrefix(plan string) string { return fileName(plan) + "@" }

// fileName makes one element of a path out of any text, and another out of any other.
func fileName(text string) string {
	var name strings.Builder
	for i, b := range []byte(text) {
		inside := i > 0 && i < len(text)-1
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '-' || b == '_' || b == '.' && inside {
			name.WriteByte(b)
		} else {
			fmt.Fprintf(&name, "%%%02X", b)
		}
	}
	switch {
	case name.Len() == 0:
		return "%"
	case name.Len() > longestName:
		return fmt.Sprintf("%s+%.8x", name.String()[:longestName], sha256.Sum256([]byte(text)))
	}
	return name.String()
}
