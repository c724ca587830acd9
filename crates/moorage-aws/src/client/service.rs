//! The services that moorage calls: how each is spoken to, and where.

use crate::arn::Partition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Service {
    AutoScaling,
    Ec2,
    /// Classic load balancers.
    Elb,
    ElbV2,
    Events,
    Iam,
    Route53,
    S3,
    Sqs,
    Ssm,
    Sts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    /// A form in and XML out. A list's items are `Name.1`.
    Ec2 {
        version: &'static str,
    },
    /// A form in and XML out. A list's items are `Name.member.1`.
    Query {
        version: &'static str,
    },
    Json {
        version: &'static str,
        target: &'static str,
    },
    RestXml,
}

impl Service {
    pub(super) fn protocol(self) -> Protocol {
        match self {
            Self::AutoScaling => Protocol::Query { version: "2011-01-01" },
            Self::Ec2 => Protocol::Ec2 { version: "2016-11-15" },
            Self::Elb => Protocol::Query { version: "2012-06-01" },
            Self::ElbV2 => Protocol::Query { version: "2015-12-01" },
            Self::Events => Protocol::Json { version: "1.1", target: "AWSEvents" },
            Self::Iam => Protocol::Query { version: "2010-05-08" },
            Self::Route53 | Self::S3 => Protocol::RestXml,
            Self::Sqs => Protocol::Json { version: "1.0", target: "AmazonSQS" },
            Self::Ssm => Protocol::Json { version: "1.1", target: "AmazonSSM" },
            Self::Sts => Protocol::Query { version: "2011-06-15" },
        }
    }

    /// As signatures, host names and IAM actions spell it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::AutoScaling => "autoscaling",
            Self::Ec2 => "ec2",
            Self::Elb | Self::ElbV2 => "elasticloadbalancing",
            Self::Events => "events",
            Self::Iam => "iam",
            Self::Route53 => "route53",
            Self::S3 => "s3",
            Self::Sqs => "sqs",
            Self::Ssm => "ssm",
            Self::Sts => "sts",
        }
    }

    /// As AWS's own settings spell it: `Route 53` has `AWS_ENDPOINT_URL_ROUTE_53`.
    pub(super) fn settings_name(self) -> &'static str {
        match self {
            Self::AutoScaling => "Auto Scaling",
            Self::Elb => "Elastic Load Balancing",
            Self::ElbV2 => "Elastic Load Balancing v2",
            Self::Events => "EventBridge",
            Self::Route53 => "Route 53",
            _ => self.name(),
        }
    }

    /// Where a page gives its cursor, and the parameter that takes it.
    pub(super) fn cursor(self) -> (&'static str, &'static str) {
        match self {
            Self::Ec2 => ("nextToken", "NextToken"),
            Self::Elb | Self::ElbV2 => ("NextMarker", "Marker"),
            Self::Iam => ("Marker", "Marker"),
            Self::Route53 => ("NextMarker", "marker"),
            Self::S3 => ("NextContinuationToken", "continuation-token"),
            _ => ("NextToken", "NextToken"),
        }
    }

    /// The host that serves `region`, and the region to sign for. IAM and Route 53 have one of
    /// each in a partition.
    pub(super) fn home(self, region: &str) -> (String, &str) {
        let partition = Partition::of(region);
        let (label, signed_for) = match (self, partition.name) {
            (Self::Iam | Self::Route53, "aws") => (None, "us-east-1"),
            (Self::Iam | Self::Route53, "aws-us-gov") => (Some("us-gov"), "us-gov-west-1"),
            (Self::Iam, _) => (Some("cn-north-1"), "cn-north-1"),
            (Self::Route53, _) => (None, "cn-northwest-1"),
            _ => (Some(region), region),
        };
        let labels = [Some(self.name()), label, Some(partition.domain)];
        (labels.into_iter().flatten().collect::<Vec<_>>().join("."), signed_for)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn global_services_have_one_home_in_each_partition() {
        for (service, region, host, signed_for) in [
            (Service::Ec2, "eu-west-1", "ec2.eu-west-1.amazonaws.com", "eu-west-1"),
            (Service::Sts, "cn-north-1", "sts.cn-north-1.amazonaws.com.cn", "cn-north-1"),
            (Service::Iam, "eu-west-1", "iam.amazonaws.com", "us-east-1"),
            (Service::Iam, "cn-northwest-1", "iam.cn-north-1.amazonaws.com.cn", "cn-north-1"),
            (Service::Iam, "us-gov-east-1", "iam.us-gov.amazonaws.com", "us-gov-west-1"),
            (Service::Route53, "eu-west-1", "route53.amazonaws.com", "us-east-1"),
            (Service::Route53, "cn-north-1", "route53.amazonaws.com.cn", "cn-northwest-1"),
            (Service::Route53, "us-gov-east-1", "route53.us-gov.amazonaws.com", "us-gov-west-1"),
        ] {
            assert_eq!(service.home(region), (host.to_owned(), signed_for));
        }
    }
}
