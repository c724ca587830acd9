//! The kinds outside EC2, against moto.

use moorage_testbed::Moto;

use crate::{bench::Bench, service_cycles as cycle};

#[tokio::test]
async fn moto_takes_the_life_of_a_role() {
    let moto = Moto::start().unwrap();
    cycle::of_a_role(&Bench::at(moto.url()).await).await;
}

#[tokio::test]
async fn moto_takes_the_life_of_an_oidc_provider() {
    let moto = Moto::start().unwrap();
    // Moto has no call that changes audiences.
    cycle::of_an_oidc_provider(&Bench::at(moto.url()).await, ["old", "amazonaws.com"]).await;
}

#[tokio::test]
async fn moto_takes_the_life_of_a_queue_and_its_events() {
    let moto = Moto::start().unwrap();
    cycle::of_a_queue_and_its_events(&Bench::at(moto.url()).await).await;
}

#[tokio::test]
async fn moto_takes_the_life_of_an_object() {
    let moto = Moto::start().unwrap();
    cycle::of_an_object(&Bench::at(moto.url()).await).await;
}

#[tokio::test]
async fn moto_takes_the_life_of_records() {
    let moto = Moto::start().unwrap();
    cycle::of_records(&Bench::at(moto.url()).await).await;
}

#[tokio::test]
async fn moto_takes_the_life_of_a_load_balancer() {
    let moto = Moto::start().unwrap();
    cycle::of_a_load_balancer(&Bench::at(moto.url()).await).await;
}

#[tokio::test]
async fn moto_takes_the_life_of_a_group() {
    let moto = Moto::start().unwrap();
    cycle::of_a_group(&Bench::at(moto.url()).await).await;
}

#[tokio::test]
async fn a_bucket_that_moto_lacks_is_named() {
    let moto = Moto::start().unwrap();
    let bucket = serde_json::json!({"bucket": "missing"});
    let error = Bench::at(moto.url()).await.look_up("aws.s3.bucket", bucket).await.unwrap_err();
    assert_eq!(error.message, "the bucket missing does not exist");
}
