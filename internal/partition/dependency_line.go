package partition

// Suffixes of the dependency lines in a part's issue.
const (
	StackedSuffix = "(stacked — assumes it lands as-is)"
	MergedSuffix  = "(merged)"
)
