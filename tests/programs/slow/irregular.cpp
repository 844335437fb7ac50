// Gathers from a mesh whose nodes are numbered at random.
#include "arguments.h"

#include <vector>

struct Mesh {
    std::vector<double> temperature;
    std::vector<unsigned> node_of_edge;

    explicit Mesh(size_t nodes)
    {
        temperature.resize(nodes, 1.0);
        node_of_edge.resize(nodes);
        uint64_t state = 1;
        for (size_t edge = 0; edge < nodes; edge++) {
#ifdef FIXED
            node_of_edge[edge] = (edge + next_random(&state) % 8) % nodes;
#else
            node_of_edge[edge] = next_random(&state) % nodes;
#endif
        }
    }

    KERNEL double heat() const
    {
        double sum = 0;
        for (unsigned node : node_of_edge) // @loop
            sum += temperature[node];
        return sum;
    }
};

int main(int, char **arguments)
{
    Mesh mesh(argument(arguments, 1));
    double sum = 0;
    for (size_t step = argument(arguments, 2); step > 0; step--) {
        sum += mesh.heat();
        use(&mesh);
    }
    printf("%g\n", sum);
}
