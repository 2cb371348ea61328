package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// printMetric prints a metric that has no target.
func printMetric(name, format string, args ...any) {
	fmt.Printf("  %-56s %s\n", name, fmt.Sprintf(format, args...))
}

// reportAtMost prints value and its upper limit target, both formatted with format.
func (b *bench) reportAtMost(name, format string, value, target float64) {
	b.reportAgainstTarget(name, format, value, "at most", target, value <= target)
}

func (b *bench) reportAtLeast(name, format string, value, target float64) {
	b.reportAgainstTarget(name, format, value, "at least", target, value >= target)
}

func (b *bench) reportAgainstTarget(name, format string, value float64, relation string, target float64, met bool) {
	verdict := "MISSED"
	if b.quick {
		verdict = "not judged"
	} else if met {
		verdict = "met"
	}
	printMetric(name, "%-10s target: %s %s, %s", fmt.Sprintf(format, value), relation, fmt.Sprintf(format, target), verdict)
}

func toMilliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func computeMedian(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func computeGeometricMean[T any](items []T, value func(T) float64) float64 {
	var sum float64
	for _, item := range items {
		sum += math.Log(value(item))
	}
	return math.Exp(sum / float64(len(items)))
}

// readProcField returns what follows "name:" in a file under /proc, or "".
func readProcField(file, name string) string {
	data, _ := os.ReadFile("/proc/" + file)
	if m := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)`).FindSubmatch(data); m != nil {
		return string(m[1])
	}
	return ""
}

// readProcMegabytes reads the field name, which is in KiB, from a file under /proc, and converts it to megabytes.
func readProcMegabytes(file, name string) float64 {
	var kib float64
	_, _ = fmt.Sscan(readProcField(file, name), &kib)
	return kib * 1024 / 1e6
}

func describeHardware() string {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	git, _ := exec.Command("git", "version").Output()
	return fmt.Sprintf("%d cores of %s, %.0f GB, Linux %s, %s. The agents are scripted, and the sandbox is on.", runtime.NumCPU(),
		readProcField("cpuinfo", "model name"), readProcMegabytes("meminfo", "MemTotal")/1000, strings.TrimSpace(string(kernel)), strings.TrimSpace(string(git)))
}

// readLoadAverage returns the 1-minute load average, which shows whether other processes affected a scenario.
func readLoadAverage() string {
	data, _ := os.ReadFile("/proc/loadavg")
	average, _, _ := strings.Cut(string(data), " ")
	return average
}
