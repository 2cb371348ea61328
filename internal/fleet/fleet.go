// Package fleet runs an engine's calls and checks on other machines.
//
// Temporal provides queueing, heartbeats, retries after a lost worker, and cancellation. Its only payload is a
// workflowInput: a request ID and the engine's address. The worker that receives one fetches the remaining data from
// the engine, sends reports while the request runs, and uploads the result, over mutual TLS derived from the fleet's
// secret. A worker therefore never contacts the forge, and an agent's output reaches the forge only through the
// engine's guards.
//
//	GET  /errands/{id}          the assignment
//	POST /errands/{id}/objects  the input commits, as a pack
//	PUT  /errands/{id}/objects  the agent's changeset, as a pack
//	POST /errands/{id}/reports  output and usage, and finally the result
//	GET, PUT /errands/{id}/large/{hash}  LFS files
package fleet

import (
	"io/fs"
	"time"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/pricing"
	"github.com/drover/drover/internal/runner"
)

// RepositorySpec is the repository configuration that a worker needs to run requests the same way as the engine.
type RepositorySpec struct {
	Name      string // name of the state subdirectory, also used on the worker
	Git       git.MirrorConfig
	Agent     config.Agent
	Workspace config.Workspace
	Prices    pricing.Table
	Services  map[string]config.Service
	// AllowHosts is appended to the worker's sandbox.allow_hosts.
	AllowHosts []string
	// Root is the path of the engine's checkout. Files holds the checkout files that requests need: those in
	// workspace.copy, and agent scripts.
	Root  string
	Files []File
}

// File is a file of the engine's checkout.
type File struct {
	Path    string // relative to the checkout root
	Mode    fs.FileMode
	Content []byte
}

// workflowInput is the only request data that is stored in Temporal's history.
type workflowInput struct {
	ID            string
	EngineAddress string `json:"Engine"` // host:port
}

// assignment is a request together with the data needed to run it.
type assignment struct {
	Repository RepositorySpec `json:"Site"`
	Request    runner.Request `json:"Errand"`
	LFSHashes  []string       `json:"Large"` // the hashes of files in LFS that the forge may not have yet
}

// packRequest requests the git objects of an assignment.
type packRequest struct{ Want, Have []string }

// report is a worker's progress message for one run of a request.
type report struct {
	RunID  string `json:"Run"` // unique for each execution of the request
	Worker string
	Age    time.Duration // time since the run started; 0 before the start and after cancellation
	Output []byte
	// Usage is the run's total, and AcknowledgedUsage is the part that an engine has acknowledged. A restarted engine
	// relies on AcknowledgedUsage to avoid double counting.
	Usage             job.Usage `json:"Spend"`
	AcknowledgedUsage job.Usage `json:"Counted"`

	// Setting Response or Error ends the run.
	Response *runner.Response `json:"Return"`
	Error    string           `json:"Trouble"` // why this worker cannot run the request
	// Secrets are the credentials of the worker's agents, which the guards scan for.
	Secrets []string
}

// reportAck is the engine's response to a report.
type reportAck struct{ Stop bool }
