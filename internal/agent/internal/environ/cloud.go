package environ

import "strings"

// Cloud is a cloud platform that serves models. All agents discover its credentials in the same way.
type Cloud struct {
	Variables       List
	loginVariables  string // the variables that provide a login, in priority order
	hiddenLoginHint string // describes the credentials that the sandbox hides, and the workaround
	endpoints       func(Variables) []string
}

// The supported cloud platforms.
var (
	AWS = Cloud{
		Variables:       "AWS_* AWS_REGION AWS_PROFILE " + awsLoginVariables + " AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN",
		loginVariables:  awsLoginVariables,
		endpoints:       listAWSEndpoints,
		hiddenLoginHint: "~/.aws, unless AWS_CONFIG_FILE and AWS_SHARED_CREDENTIALS_FILE name its files",
	}
	Google = Cloud{
		Variables:       "GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GCLOUD_PROJECT GOOGLE_APPLICATION_CREDENTIALS",
		loginVariables:  "GOOGLE_APPLICATION_CREDENTIALS",
		endpoints:       listGoogleEndpoints,
		hiddenLoginHint: "gcloud's login, unless GOOGLE_APPLICATION_CREDENTIALS names its file",
	}
)

const awsLoginVariables = `AWS_BEARER_TOKEN_BEDROCK AWS_ACCESS_KEY_ID AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE`

// DescribeLogin returns the suffix of a login description. A missing login variable is not an error, because a cloud
// instance has its own role.
func (c Cloud) DescribeLogin(v Variables) string {
	for name := range strings.FieldsSeq(c.loginVariables) {
		if v[name] != "" {
			return ", with " + name
		}
	}
	if c.hiddenLoginHint == "" {
		return ""
	}
	return ", with this machine's own role if it has one (calls cannot read " + c.hiddenLoginHint + ")"
}
