// Ages particles, which needs one of their eight fields.
#include "arguments.h"

#include <vector>

struct Particle {
    double position[3];
    double velocity[3];
    double mass;
#ifndef FIXED
    double age;
#endif
};

int main(int, char **arguments)
{
    std::vector<Particle> particles(argument(arguments, 1));
#ifdef FIXED
    std::vector<double> ages(particles.size());
#endif
    for (size_t step = argument(arguments, 2); step > 0; step--) {
#ifdef FIXED
        for (double &age : ages)
            age += 0.5;
        use(ages.data());
#else
        for (Particle &particle : particles) // @loop
            particle.age += 0.5;
#endif
        use(particles.data());
    }
}
