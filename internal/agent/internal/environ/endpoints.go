package environ

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Endpoints returns the URLs and host names of the cloud's model and token services, in the regions that v selects.
func (c Cloud) Endpoints(v Variables) []string {
	if c.endpoints == nil {
		return nil
	}
	return c.endpoints(v)
}

// Values returns the values of the variables in names, sorted by name.
func (v Variables) Values(names List) (values []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if names.Has(name) {
			values = append(values, v[name])
		}
	}
	return values
}

// AWSEndpoints returns the host names of the model and token services in an AWS region. A wildcard would also allow
// S3, and therefore uploads to arbitrary buckets.
func AWSEndpoints(region string) []string {
	return strings.Fields(strings.ReplaceAll(`bedrock-runtime.REGION.amazonaws.com bedrock.REGION.amazonaws.com
		bedrock-mantle.REGION.api.aws aws-external-anthropic.REGION.api.aws sts.REGION.amazonaws.com sts.amazonaws.com`, "REGION", region))
}

func listAWSEndpoints(v Variables) []string {
	endpoints := v.Values("AWS_ENDPOINT_URL*")
	for _, region := range append(v.Values("ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"), cmp.Or(v["AWS_REGION"], v["AWS_DEFAULT_REGION"], "us-east-1")) {
		endpoints = append(endpoints, AWSEndpoints(region)...)
	}
	return endpoints
}

func listGoogleEndpoints(v Variables) []string {
	endpoints := strings.Fields(`aiplatform.googleapis.com claude.googleapis.com
		oauth2.googleapis.com www.googleapis.com sts.googleapis.com iamcredentials.googleapis.com`)
	// The first two are the default regions of Claude Code and OpenCode.
	for _, region := range append([]string{"us-east5", "us-central1"}, v.Values("GOOGLE_CLOUD_LOCATION CLOUD_ML_REGION VERTEX_REGION_*")...) {
		endpoints = append(endpoints, VertexHost(region))
	}
	return endpoints
}

// VertexHost returns the host name of Vertex AI in a region.
func VertexHost(region string) string {
	switch region {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + region + ".rep.googleapis.com"
	}
	return region + "-aiplatform.googleapis.com"
}
