//! Labelling, against an API server that only lists nodes and takes patches.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::on_both_clouds;
use crate::Service;

/// Answers one request with `reply`, and returns its first line and its body.
async fn exchange(api: &TcpListener, reply: Value) -> (String, String) {
    let mut stream = BufReader::new(api.accept().await.unwrap().0);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut head).await.unwrap(), 0);
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).await.unwrap();
    let reply = format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{reply}");
    stream.write_all(reply.as_bytes()).await.unwrap();
    (head.lines().next().unwrap().to_owned(), String::from_utf8(body).unwrap())
}

#[tokio::test]
async fn a_node_gets_the_labels_of_the_group_that_the_cloud_has_it_in_and_a_stranger_none() {
    on_both_clouds(async |bench| {
        let (stranger, member) = (bench.machine_in("other").await, bench.machine_in("nodes").await);
        let api = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", api.local_addr().unwrap());
        bench.serve(Service { api: Some(url), ..bench.service(member.clone()) }).await;

        let nodes = [&stranger, &member].map(|machine| {
            let metadata = json!({"name": machine.name, "uid": machine.id});
            json!({"metadata": metadata, "spec": {"providerID": machine.provider_id}})
        });
        let (list, _) = exchange(&api, json!({"items": nodes})).await;
        assert!(list.contains("labelSelector=%21kops.k8s.io%2Finstancegroup"), "{list}");
        let (line, patch) = exchange(&api, json!({})).await;
        assert_eq!(line, format!("PATCH /api/v1/nodes/{} HTTP/1.1", member.name));
        let labels =
            json!({"kops.k8s.io/instancegroup": "nodes", "node-role.kubernetes.io/node": ""});
        let expected = json!({"metadata": {"uid": member.id, "labels": labels}});
        assert_eq!(serde_json::from_str::<Value>(&patch).unwrap(), expected);
    })
    .await;
}
