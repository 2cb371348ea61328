package job

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/textutil"
)

// OmissionReason is the reason why a file that an agent wrote was not committed.
type OmissionReason string

// OmissionReason values.
const (
	OmittedIgnored       OmissionReason = "ignored"
	OmittedSetupOutput   OmissionReason = "setup-output"
	OmittedCopy          OmissionReason = "copy"
	OmittedArtifact      OmissionReason = "artifact"
	OmittedMergeTempFile OmissionReason = "merge-leftover"
)

// OmissionReasons lists every OmissionReason, ordered by the likelihood that the omission is unintended.
var OmissionReasons = []OmissionReason{OmittedIgnored, OmittedSetupOutput, OmittedCopy, OmittedMergeTempFile, OmittedArtifact}

var omissionTexts = map[OmissionReason]string{
	OmittedIgnored:       "matched by a .gitignore rule or a global ignore rule",
	OmittedSetupOutput:   "created by workspace.setup",
	OmittedCopy:          "copied in by workspace.copy",
	OmittedArtifact:      "a build artifact",
	OmittedMergeTempFile: "a temporary file from resolving a conflict",
}

// OmittedFile is a file that an agent wrote and drover did not commit. A Path with a trailing slash represents several
// files in that directory.
type OmittedFile struct {
	Path   string         `json:"path"`
	Reason OmissionReason `json:"reason"`
}

func (f OmittedFile) String() string {
	return textutil.FormatCodeSpan(f.Path) + ": " + omissionTexts[f.Reason]
}

// maxOmittedFiles is the maximum length of Record.OmittedFiles. Each call's log lists all of the call's omitted files.
const maxOmittedFiles = 30

// MergeOmitted concatenates lists, sorts by OmissionReasons order, removes duplicates and truncates to
// maxOmittedFiles.
func MergeOmitted(lists ...[]OmittedFile) []OmittedFile {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b OmittedFile) int {
		return cmp.Or(cmp.Compare(slices.Index(OmissionReasons, a.Reason), slices.Index(OmissionReasons, b.Reason)), cmp.Compare(a.Path, b.Path))
	})
	all = slices.Compact(all)
	return all[:min(len(all), maxOmittedFiles)]
}

// FormatOmittedFiles formats omitted files as a Markdown list.
func FormatOmittedFiles(files []OmittedFile) string { return formatList(files) }
