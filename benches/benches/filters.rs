fn main() {
    bloomlab_benches::criterion::run(&bloomlab_benches::peers::registry());
}
