use serde_json::{Value, json};

use super::Aws;

const UBUNTU: &str = "/aws/service/canonical/ubuntu/server/24.04/stable/current";

fn get(aws: &Aws, name: &str) -> Value {
    aws.json("ssm", "AmazonSSM.GetParameter", json!({ "Name": name }))
}

#[test]
fn public_parameters_name_images_that_ec2_knows() {
    let aws = Aws::start();
    for (name, owner, architecture) in [
        (&*format!("{UBUNTU}/arm64/hvm/ebs-gp3/ami-id"), "099720109477", "arm64"),
        ("/aws/service/debian/release/trixie/latest/amd64", "136693071363", "x86_64"),
        (
            "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64",
            "137112412989",
            "x86_64",
        ),
    ] {
        let id = get(&aws, name)["Parameter"]["Value"].take();
        let image = aws.ec2(&format!("DescribeImages ImageId.1={}", id.as_str().unwrap()));
        assert_eq!(
            [image.all("imageOwnerId"), image.all("architecture")],
            [[owner], [architecture]]
        );
    }
}

#[test]
fn any_other_parameter_must_be_planted() {
    let aws = Aws::start();
    for name in ["/golden/image", &format!("{UBUNTU}/amd64/hvm/ebs-gp2/ami-id")] {
        assert_eq!(get(&aws, name)["__type"], "ParameterNotFound");
    }
    aws.plant(
        "arn:aws:ssm:us-test-1:123456789012:parameter/golden/image",
        json!({ "Value": "ami-1" }),
    );
    assert_eq!(get(&aws, "/golden/image")["Parameter"]["Value"], "ami-1");
}
