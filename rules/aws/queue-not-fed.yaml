id: aws/queue-not-fed
severity: warning
summary: No rule sends events to the interruption queue.
why: >-
  Karpenter learns of spot interruptions and of maintenance only from its queue. EventBridge sends them there if a
  rule has the queue as its target, and the queue's policy allows that. Otherwise nodes go without being drained, and
  nothing reports it.
fix: add EventBridge rules with the queue as their target
check: joined.queue_not_fed
examples:
  bad:
    manifests: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 1.8.2
          helm:
            valuesObject:
              settings: {clusterName: prod, interruptionQueue: interruptions}
    files:
      main.tf: |
        resource "aws_eks_cluster" "this" {
          name = "prod"
        }
        resource "aws_sqs_queue" "this" {
          name = "interruptions"
        }
  good:
    manifests: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: karpenter}
      spec:
        destination: {name: in-cluster, namespace: kube-system}
        source:
          repoURL: charts.example.com/karpenter
          chart: karpenter
          targetRevision: 1.8.2
          helm:
            valuesObject:
              settings: {clusterName: prod, interruptionQueue: interruptions}
    files:
      main.tf: |
        resource "aws_eks_cluster" "this" {
          name = "prod"
        }
        resource "aws_sqs_queue" "this" {
          name = "interruptions"
        }
        resource "aws_cloudwatch_event_target" "this" {
          rule = aws_cloudwatch_event_rule.interruptions.name
          arn = aws_sqs_queue.this.arn
        }
        resource "aws_sqs_queue_policy" "this" {
          queue_url = aws_sqs_queue.this.id
          policy = data.aws_iam_policy_document.events.json
        }
