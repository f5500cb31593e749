provider "aws" {
  version                     = "2.70.0"
  region                      = "us-east-1"
  access_key                  = "fake"
  secret_key                  = "fake"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true
  skip_get_ec2_platforms      = true
  s3_force_path_style         = true
  max_retries                 = 1

  endpoints {
    ec2 = "http://127.0.0.1:45711"
    iam = "http://127.0.0.1:45711"
    ssm = "http://127.0.0.1:45711"
    sts = "http://127.0.0.1:45711"
  }
}
